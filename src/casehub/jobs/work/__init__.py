"""The running of workers: attempts, rates, executors, steps and waits."""
