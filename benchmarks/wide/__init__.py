"""Every public function and verb, at three sizes. Each other module holds the cases of one area."""
