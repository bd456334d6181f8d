"""The rest points of the replicator: found face by face, and then linearised."""
