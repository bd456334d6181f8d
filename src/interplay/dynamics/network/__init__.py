"""Learning on a network.

`arena` is what a driver sees. It seats the agents by `cohorts`, and plays the links by `transfer`,
unless the network is `small`. `classes` finds the agents who see the same signal, and `reduction`
integrates one of each.
"""
