"""Workers for other processes to import."""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from casehub import GiveUp, worker

POOL = ProcessPoolExecutor(1, get_context("spawn"))


@dataclass
class Order:
    number: int
    crash_mark: str = ""
    """A file. The first call makes it, and ends its process."""


@dataclass
class Square:
    number: int
    process: int


def square(order: Order) -> Square:
    if order.crash_mark and not Path(order.crash_mark).exists():
        Path(order.crash_mark).touch()
        os._exit(1)
    if order.number < 0:
        raise GiveUp("That is negative.")
    return Square(order.number**2, os.getpid())


@worker("call", executor=POOL, backoff=0)
def pooled(order: Order) -> Square:
    return square(order)
