"""Copies the example programs into a folder, and makes the data that they load and expect."""

import argparse
import shutil
from pathlib import Path

import numpy as np


def prepare_collectives(folder: Path, random: np.random.Generator) -> None:
    """Whole numbers, so that their sums do not depend on the order of adding."""
    ranks = random.integers(-1000, 1000, (4, 4, 2, 65536)).astype(np.float32)
    total = ranks.sum(axis=0)
    np.save(folder / "sum.npy", total)
    np.save(folder / "gathered.npy", ranks[range(4), range(4)])
    for rank in range(4):
        np.save(folder / f"rank{rank}.npy", ranks[rank])
        np.save(folder / f"sum_block{rank}.npy", total[rank])
        np.save(folder / f"exchanged{rank}.npy", ranks[:, rank])
    np.save(folder / "board.npy", np.arange(1, 5, dtype=np.uint32).repeat(1024).reshape(4, 1024))


def prepare_arithmetic(folder: Path, random: np.random.Generator) -> None:
    """Numbers that the narrow types hold exactly, and whose products add up exactly in f32."""
    in_mxfp4 = np.array([-6, -1, 0, 1.5, 4], np.float32)
    a, b = (random.choice(in_mxfp4, shape) for shape in ((12, 64, 512), (256, 512)))
    for name, matrix in {"a": a, "b": b, "c": a @ b.T}.items():
        np.save(folder / f"matmul_{name}.npy", matrix)
    for name, shape in {"q": (4, 100, 64), "k": (100, 64), "v": (100, 64)}.items():
        np.save(folder / f"attention_{name}.npy", random.integers(-32, 32, shape).astype("f4") / 16)


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    examples = Path(__file__).parent
    if not folder.samefile(examples):
        for program in examples.glob("*.yaml"):
            shutil.copy(program, folder)

    random = np.random.default_rng(300)
    a = random.standard_normal((256, 512), dtype=np.float32)
    np.save(folder / "a.npy", a)
    np.save(folder / "a_part.npy", a[0:128, ::2].T)
    matrices = random.standard_normal((4, 4, 768, 128), dtype=np.float32)
    np.save(folder / "matrices.npy", matrices)
    np.save(folder / "matrices_transposed.npy", matrices.swapaxes(2, 3))
    # MXFP4 holds these exactly.
    np.save(
        folder / "kv_tokens.npy",
        random.choice(np.array([-6, -1, 0, 1.5, 4], np.float32), (3, 16, 128)),
    )
    np.save(folder / "kv_table.npy", np.array([700, 2, 41], np.uint32))
    prepare_collectives(folder, random)
    prepare_arithmetic(folder, random)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    prepare(parser.parse_args().folder)
