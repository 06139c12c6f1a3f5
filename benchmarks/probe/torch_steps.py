"""A few training steps and a replayed graph, with a result that a profiler must not change."""

import importlib

torch = importlib.import_module("torch")

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(512, 1024), torch.nn.GELU(), torch.nn.Linear(1024, 10)).cuda()
inputs = torch.randn(256, 512, device="cuda")
for _ in range(20):
    loss = model(inputs).square().mean()
    loss.backward()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    inputs.mul_(0.5)
for _ in range(7):
    graph.replay()
print(f"{loss.item():.6f} {inputs.abs().sum().item():.3f}")
