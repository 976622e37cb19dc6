"""Keep NumPy's matrix products on one thread while a model is fitted.

The matrices are small, so more threads would only spin. They would also add up in another order,
and the same data would give a slightly different model on another machine.
"""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    """It searches the libraries that are loaded, which is slow."""
    return ThreadpoolController()
