"""Makes random descriptor programs, and works out their results with NumPy."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

DTYPES = {
    **{"u8": "uint8", "i8": "int8", "u16": "uint16", "i16": "int16"},
    **{"u32": "uint32", "i32": "int32", "f16": "float16", "f32": "float32"},
}


@dataclass
class Buffer:
    name: str
    at: str
    type: str
    data: np.ndarray
    cluster: str | None  # whose tiles reach it
    writer: "Step | None" = None
    readers: list["Step"] = field(default_factory=list)


@dataclass
class Step:
    queue: str
    number: int
    operation: str
    fields: dict[str, object]
    waits: list[object] = field(default_factory=list)
    signals: list[object] = field(default_factory=list)

    def lines(self) -> list[object]:
        """The step, between others that take the waits and signals it has no room for."""
        own = {**self.fields, "wait": self.waits[:3], "signal": self.signals[:3]}
        return [
            *({"wait": wait} for wait in self.waits[3:]),
            {self.operation: {key: value for key, value in own.items() if value != []}},
            *({"signal": signal} for signal in self.signals[3:]),
        ]


class RandomProgram:
    """Steps are made in one order, and semaphores keep that order wherever it matters."""

    def __init__(self, seed: int, steps: int, elements: int) -> None:
        self.random = random.Random(seed)
        self.steps: list[Step] = []
        self.semaphores: dict[str, dict[str, str]] = {}
        self.awaited: dict[tuple[str, str], int] = defaultdict(lambda: -1)

        pick = self.random.randrange
        clusters = [(xpu, pick(4)) for xpu in self.random.sample(range(4), 4)]
        self.queues = [f"xpu{pick(4)}.dma"]
        memories: list[tuple[str, str | None]] = [("host", None)]
        for xpu, number in clusters:
            cluster = f"xpu{xpu}.cluster{number}"
            self.queues += [f"{cluster}.dma", f"{cluster}.tile{pick(12)}.dma"]
            near = [f"xpu{xpu}.hbm{number}", f"{cluster}.sram", f"{cluster}.tile{pick(12)}.sram"]
            memories += [(at, cluster) for at in near]
            memories += [(f"xpu{xpu}.io{pick(2)}.sram", None)]
            memories += [(f"xpu{xpu}.hbm{(number + pick(1, 4)) % 4}", None)]
        types = self.random.sample(list(DTYPES), 2)
        self.buffers = [
            self.new_buffer(f"b{index}", *memory, self.random.choice(types), elements)
            for index, memory in enumerate(memories + self.random.choices(memories, k=8))
        ]
        self.initial = {buffer.name: buffer.data.copy() for buffer in self.buffers}
        while len(self.steps) < steps:
            self.add_step()

    def new_buffer(self, name: str, at: str, cluster: str | None, kind: str, most: int) -> Buffer:
        rank = self.random.randint(1, 4)
        side = round(most ** (1 / rank))
        shape = [self.random.choice([side, self.random.randint(1, side)]) for _ in range(rank)]
        data = np.zeros(shape, DTYPES[kind])
        if self.random.random() < 0.8:
            data = np.frombuffer(self.random.randbytes(data.nbytes), data.dtype).reshape(shape)
        return Buffer(name, at, kind, data.copy(), cluster)

    def slice_of(self, size: int, count: int) -> str:
        """One of the many ways to take `count` indices from an axis."""
        if count == 0:
            return self.random.choice([f"{size}:", "0:0", "-1:0", f":{size}:-1"])
        widest = (size - 1) // (count - 1) if count > 1 else size + 1
        stride = self.random.choice([1, self.random.randint(1, widest)])
        low = self.random.randint(0, size - 1 - (count - 1) * stride)
        high = low + (count - 1) * stride
        start, stop, step = self.random.choice(
            [(low, high + 1, stride), (low, high + 1, stride), (high, low - 1, -stride)]
        )
        edge = 0 if step > 0 else size - 1
        starts = [start, start - size, *(["", -99 * size * step] if start == edge else [])]
        stops = [stop, stop - size] if 0 <= stop < size else ["", 99 * size * step]
        return f"{self.random.choice(starts)}:{self.random.choice(stops)}:{step}".removesuffix(":1")

    def index(self, buffer: Buffer, counts: dict[int, int]) -> tuple[str, np.ndarray]:
        """Slices the axes in `counts` and indexes the others. Returns the text and the view."""
        items = [
            self.slice_of(size, counts[axis])
            if axis in counts
            else self.random.randrange(-size, size)
            for axis, size in enumerate(buffer.data.shape)
        ]
        index = ", ".join(map(str, items))
        return f"{buffer.name}[{index}]", eval(f"data[{index}, ...]", {"data": buffer.data})

    def add_step(self) -> None:
        queue = self.random.choice(self.queues)
        near = [
            b for b in self.buffers if ".tile" not in queue or queue.startswith(f"{b.cluster}.")
        ]
        target = self.random.choice(near)
        source = self.random.choice([b for b in near if b.type == target.type])
        most = min(source.data.ndim, target.data.ndim)
        rank = self.random.choice([most, most, self.random.randint(0, most)])
        to_axes = sorted(self.random.sample(range(target.data.ndim), rank))
        from_axes = self.random.sample(range(source.data.ndim), rank)
        counts = [
            self.random.choices([limit, self.random.randint(1, limit), 0], [15, 15, 1])[0]
            for a, b in zip(from_axes, to_axes, strict=True)
            for limit in [min(source.data.shape[a], target.data.shape[b])]
        ]
        to_text, to_view = self.index(target, dict(zip(to_axes, counts, strict=True)))
        from_text, from_view = self.index(source, dict(zip(from_axes, counts, strict=True)))
        permute = [sorted(from_axes).index(axis) for axis in from_axes]

        if self.random.random() < 0.08 or np.shares_memory(from_view, to_view):
            to_view[...] = value = self.random.randrange(128)
            step = Step(queue, len(self.steps), "fill", {"to": to_text, "value": value})
        else:
            to_view[...] = from_view.transpose(permute)
            fields: dict[str, object] = {"from": from_text, "to": to_text, "permute": permute}
            step = Step(queue, len(self.steps), "copy", fields)
            self.order(source.writer, step)
            source.readers.append(step)
        for earlier in [*reversed(target.readers), target.writer]:
            self.order(earlier, step)
        target.writer, target.readers = step, []
        self.steps.append(step)

    def order(self, first: Step | None, then: Step) -> None:
        """Each pair of queues has one semaphore, at some level that the waiter may use."""
        if not first or first.queue == then.queue:
            return
        if self.awaited[first.queue, then.queue] >= first.number:
            return
        self.awaited[first.queue, then.queue] = first.number
        name = f"s{self.queues.index(first.queue)}_{self.queues.index(then.queue)}"
        levels = then.queue.split(".")[:-1]
        home = ".".join(levels[: self.random.randint(1, len(levels))])
        self.semaphores.setdefault(name, {"at": f"{home}.sync"})
        use = self.random.choice([name, {"sem": name, "count": self.random.randint(1, 1000)}])
        first.signals.append(use)
        then.waits.append(use)

    def write(self, folder: Path) -> Path:
        """Writes the program and its inputs. It saves each buffer as NAME_out.npy."""
        lines = ["version: 1", "buffers:"]
        for buffer in self.buffers:
            fields = {"at": buffer.at, "shape": buffer.data.shape, "type": buffer.type}
            if self.initial[buffer.name].view(np.uint8).any():
                np.save(folder / f"{buffer.name}.npy", self.initial[buffer.name])
                fields["load"] = f"{buffer.name}.npy"
            fields["save"] = f"{buffer.name}_out.npy"
            lines.append(f"  {buffer.name}: {json.dumps(fields)}")
        lines += [f"semaphores: {json.dumps(self.semaphores)}", "queues:"]
        for queue in self.queues:
            lines.append(f"  {queue}:")
            own = (step for step in self.steps if step.queue == queue)
            lines += [f"    - {json.dumps(line)}" for step in own for line in step.lines()]
        path = folder / "random.yaml"
        path.write_text("\n".join(lines))
        return path

    def wrong_buffers(self, folder: Path) -> list[str]:
        """Those whose saved bytes are not NumPy's."""
        return [
            f"{buffer.name} in {buffer.at}"
            for buffer in self.buffers
            for saved in [np.load(folder / f"{buffer.name}_out.npy")]
            if (saved.dtype, saved.shape, saved.tobytes())
            != (buffer.data.dtype, buffer.data.shape, buffer.data.tobytes())
        ]
