"""The stationary distribution of a chain whose rates span more than floats can hold."""
