"""One module for each peer, with a function for each workload that it takes part in."""
