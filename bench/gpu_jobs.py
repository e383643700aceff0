"""Small real jobs. Each fails unless it computes the right value on the GPU."""

TORCH = "import torch; x = torch.ones(8, 8, device='cuda'); "

JOBS = {
    "torch": TORCH + "assert (x @ x).sum().item() == 512; "
    "assert torch.conv2d(x[None, None], x[None, None]).item() == 64",
    "torch.linalg": TORCH + "assert torch.linalg.solve(torch.eye(8).cuda(), x).sum().item() == 64",
    "torch.compile": TORCH + "assert torch.compile(lambda t: t * 2 + 1)(x).sum().item() == 192",
    "torchvision": TORCH + "import torchvision; boxes = torch.tensor([[0., 0, 1, 1]] * 2).cuda(); "
    "assert len(torchvision.ops.nms(boxes, x[0, :2], 0.5)) == 1",
    "jax": "import jax, jax.numpy as np; assert jax.default_backend() == 'gpu'; "
    "x = np.ones((8, 8)); assert (x @ x).sum() == 512; "
    "assert np.linalg.solve(np.eye(8), x).sum() == 64",
    "cupy": "import cupy; x = cupy.ones((8, 8)); assert (x @ x + 1).sum() == 576; "
    "assert cupy.fft.fft(x)[0, 0] == 8",
    "numba": """import numpy
numpy.row_stack = numpy.vstack  # numba-cuda still uses this name, which NumPy has dropped.
from numba import cuda
@cuda.jit
def double(a): a[cuda.grid(1)] *= 2
a = cuda.to_device(numpy.ones(8)); double[1, 8](a); assert a.copy_to_host().sum() == 16""",
}
