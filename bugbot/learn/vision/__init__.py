"""What a net that steers by sight needs: features, more examples, and its driver."""
