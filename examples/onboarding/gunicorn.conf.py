def post_worker_init(worker):
    """Each process runs jobs from its start, and not only from its first request."""
    from app import hub

    hub.open()
