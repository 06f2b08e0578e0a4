"""Each kind of plan item while it is live: work, tasks, sub-cases, and their timers."""
