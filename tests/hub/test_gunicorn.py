"""A blocking hub that a real gunicorn loads once, and forks into three processes."""

from concurrent.futures import ThreadPoolExecutor

from tests.services.web_servers import gunicorn

ORDERS = 8
COPIES = 4
MOST_ORDERS = 200


def test_three_processes_take_each_order_and_each_webhook_once(db, tmp_path):
    with (
        gunicorn("tests.hub.shop:app", folder=tmp_path, CASES_DB=db) as server,
        ThreadPoolExecutor(COPIES) as threads,
    ):
        orders, answering = [], set()

        def post_copies(path):
            answers = [each.json() for each in threads.map(server.client.post, [path] * COPIES)]
            answering.update(each["process"] for each in answers)
            return answers

        # The system chooses which process gets a request.
        while len(orders) < ORDERS or (answering != server.workers and len(orders) < MOST_ORDERS):
            orders.append(order := f"/orders/{len(orders)}")
            assert len({each["case"] for each in post_copies(order)}) == 1
            post_copies(f"{order}/payments/first")
            post_copies(f"{order}/payments/second")
        outcomes = [server.client.get(order).json() for order in orders]

    assert answering == server.workers and len(answering) == 3
    assert [each["payments"] for each in outcomes] == [["first", "second"]] * len(orders)
    assert {each["process"] for each in outcomes} <= server.workers
    # A process that ends without closing its hub leaves its mark beside SQLite's locks.
    assert list(tmp_path.glob("*-locks/*.held")) == []
