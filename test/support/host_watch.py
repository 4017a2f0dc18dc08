"""Finds, without a GPU, the torch calls that would make a GPU wait for the host."""

from contextlib import contextmanager

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_CROSSING = {"numpy", "__array__", "tolist", "cpu", "tensor", "asarray", "as_tensor", "new_tensor"}
_WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "_unique2", "equal", "is_nonzero"}


class HostTransfer(AssertionError):
    pass


class _Calls(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        name = getattr(func, "__name__", "")
        foreign = any(isinstance(leaf, np.ndarray) for leaf in tree_leaves((args, kwargs)))
        passing = name in ("asarray", "as_tensor") and isinstance(args[0], torch.Tensor)
        if foreign or (name in _CROSSING and not passing):
            raise HostTransfer(name)
        stays = {"device": args[0].device} if passing else {}
        return func(*args, **stays | (kwargs or {}))


class _Kernels(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        name = func.overloadpacket.__name__
        indices = args[1] if name in ("index", "index_put", "index_put_") else ()
        masked = any(index is not None and index.dtype == torch.bool for index in indices)
        from_list = name == "lift_fresh" and args[0].ndim > 0
        result = func(*args, **(kwargs or {}))
        astray = any(getattr(leaf, "is_meta", False) for leaf in tree_leaves(result))
        if masked or from_list or astray or name in _WAITING:
            raise HostTransfer(name)
        return result


@contextmanager
def no_host_transfers():
    """Raise at a copy, a wait, or a tensor made without naming its device: a GPU's would differ."""
    with torch.device("meta"), _Calls(), _Kernels():
        yield
