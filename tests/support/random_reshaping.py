"""Makes random programs for the reshaper, and works out their results with NumPy and gfloat."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from number_types import BLOCKS, INTEGERS, TYPES, added, dithers, file_dtype, rounded, same

Fields = dict[str, object]

QUEUES = {"xpu0": "xpu0.cluster0.dma", "xpu1": "xpu1.dma"}
MEMORIES = ["xpu0.hbm0", "xpu0.cluster0.sram", "xpu1.hbm0", "xpu1.io0.sram", "host"]


@dataclass
class Array:
    name: str
    at: str
    type: str
    initial: np.ndarray
    values: np.ndarray


class RandomReshaping:
    """Each step writes a new buffer. The queues of two XPUs take turns, by semaphores."""

    def __init__(self, seed: int, steps: int, elements: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.elements = elements
        self.arrays: list[Array] = []
        self.steps: dict[str, list[Fields]] = {xpu: [] for xpu in QUEUES}
        self.xpu = "xpu0"
        for _ in range(steps):
            if self.random.random() < 0.3:
                other = "xpu1" if self.xpu == "xpu0" else "xpu0"
                self.steps[self.xpu].append({"signal": other})
                self.steps[other].append({"wait": other})
                self.xpu = other
            self.add_step()

    def declare(self, at: str, kind: str, initial: np.ndarray) -> Array:
        array = Array(f"b{len(self.arrays)}", at, kind, initial, rounded(initial, kind))
        self.arrays.append(array)
        return array

    def memory(self, own: bool) -> str:
        return self.random.choice([at for at in MEMORIES if not own or at.startswith(self.xpu)])

    def new_array(self, shape: list[int], kind: str, own: bool = False) -> Array:
        if kind in INTEGERS:
            limits = np.iinfo(INTEGERS[kind])
            data = self.numbers.integers(limits.min, limits.max, shape, endpoint=True)
            initial = data >> self.numbers.integers(0, limits.bits, shape)
        else:
            data = self.numbers.integers(-300, 300, shape)
            initial = data * 2.0 ** self.numbers.integers(-12, 4, shape)
        return self.declare(self.memory(own), kind, initial.astype(file_dtype(kind)))

    def part(
        self, counts: list[int], kind: str, written: bool = False, own: bool = False
    ) -> tuple[str, np.ndarray]:
        """A new buffer with room around a view of that shape. Returns the text and the view."""
        shape, slices = [], []
        for axis, count in enumerate(counts):
            step = self.random.choice([1, 1, 1, 1, -1, 2])
            before, after = self.random.choices([0, 0, 1, 2], k=2)
            if axis == len(counts) - 1 and kind in BLOCKS and written:
                step, before, after = 1, 32 * before, 0 if count % 32 else 20 * after
            end = before + (count - 1) * abs(step) + 1
            shape.append(end + after)
            backwards = slice(end - 1, before - 1 if before else None, step)
            slices.append(slice(before, end, step) if step > 0 else backwards)
        array = self.new_array(shape, kind, own)
        index = ", ".join(f"{s.start}:{s.stop}:{s.step}" for s in slices)
        return f"{array.name}[{index}]", array.values[tuple(slices)]

    def random_shape(self) -> list[int]:
        rank = self.random.randint(1, 4)
        last = self.random.choice([1, 32, 64, 45, self.random.randint(1, 200)])
        if rank == 1:
            return [self.random.choice([last, self.random.randint(1, self.elements)])]
        side = max(2, round((self.elements / max(last, 32)) ** (1 / (rank - 1))))
        return [*(self.random.randint(1, side) for _ in range(rank - 1)), last]

    def source(self, shape: list[int], indexed: int | None, fields: Fields) -> np.ndarray:
        """Sets `from`, with a permutation and padding that give it that shape."""
        pads = [[0, 0] for _ in shape]
        if self.random.random() < 0.3:
            for axis, length in enumerate(shape):
                if axis != indexed:
                    before = self.random.randint(0, min(length - 1, 2))
                    pads[axis] = [before, self.random.randint(0, min(length - 1 - before, 40))]
            fields |= {"pad": pads, "pad_value": 3}
        order = list(range(len(shape)))
        if self.random.random() < 0.3:
            self.random.shuffle(order)
            fields["permute"] = order
        counts = [shape[axis] - sum(pads[axis]) for axis in np.argsort(order)]
        fields["from"], values = self.part(counts, self.random.choice(TYPES))
        return np.pad(values.transpose(order), pads, constant_values=3)

    def add_step(self) -> None:
        verb = self.random.choice(
            ["copy", "copy", "gather", "gather", "scatter", "scatter", "fill"]
        )
        kind, shape = self.random.choice(TYPES), self.random_shape()
        axes = len(shape) - (verb == "scatter" and kind in BLOCKS)
        verb = verb if axes else "copy"
        fields: Fields = {"add": self.random.random() < 0.3}
        noise = None
        if self.random.random() < 0.3:
            seed = self.random.getrandbits(32)
            fields |= {"round": "stochastic", "seed": seed}
            noise = dithers(self.seed, seed, tuple(shape))

        axis, wide = 0, list(shape)
        indices = np.arange(shape[0])
        if verb in ("gather", "scatter"):
            axis = self.random.randrange(axes)
            wide[axis] = self.random.randint(1, min(2 * shape[axis], 300))
            listed = self.numbers.integers(0, wide[axis], 2 * shape[axis], np.int32)
            name = self.declare(self.memory(own=True), "i32", listed).name
            dense = self.random.random() < 0.7
            indices = listed[: shape[axis]] if dense else listed[::-2]
            fields |= {"axis": axis, "index": name + (f"[:{shape[axis]}]" if dense else "[::-2]")}

        if verb == "fill":
            fields["value"] = 5
            values = np.full(shape, 5.0)
        elif verb == "gather":
            values = self.source(wide, axis, fields).take(indices, axis)
        else:
            values = self.source(shape, axis if verb == "scatter" else None, fields)
        counts = wide if verb == "scatter" else shape
        fields["to"], view = self.part(counts, kind, written=True, own=bool(fields["add"]))

        places: list[tuple[slice, slice]] = [(slice(None), slice(None))]
        if verb == "scatter":
            places = [(slice(i, i + 1), slice(to, to + 1)) for i, to in enumerate(indices)]
        times = self.random.choice([1, 1, 1, 2])
        for here, there in places * times:
            give, take = (*[slice(None)] * axis, here), (*[slice(None)] * axis, there)
            own_noise = None if noise is None else noise[give]
            if fields["add"]:
                view[take] = added(view[take], values[give], kind, own_noise)
            else:
                view[take] = rounded(values[give], kind, own_noise)
        step: Fields = {verb: fields}
        self.steps[self.xpu].append(
            {"repeat": {"times": 2, "steps": [step]}} if times > 1 else step
        )

    def write(self, folder: Path) -> Path:
        """Writes the program and its inputs. Run it with its seed as --seed."""
        lines = ["buffers:"]
        for array in self.arrays:
            np.save(folder / f"{array.name}.npy", array.initial)
            fields = {"at": array.at, "shape": array.values.shape, "type": array.type}
            fields |= {"load": f"{array.name}.npy", "save": f"{array.name}_out.npy"}
            lines.append(f"  {array.name}: {json.dumps(fields)}")
        lines += ["semaphores: {xpu0: {at: xpu0.sync}, xpu1: {at: xpu1.sync}}", "queues:"]
        for xpu, queue in QUEUES.items():
            lines += [f"  {queue}:", *(f"    - {json.dumps(step)}" for step in self.steps[xpu])]
        path = folder / "random.yaml"
        path.write_text("\n".join(lines))
        return path

    def wrong_buffers(self, folder: Path) -> list[str]:
        return [
            f"{array.name} of {array.type} in {array.at}"
            for array in self.arrays
            if not same(np.load(folder / f"{array.name}_out.npy"), array.values)
        ]
