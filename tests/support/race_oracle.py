"""Works out, from the text of a RandomProgram's steps, which of them race."""

import itertools
from collections import defaultdict

import numpy as np


def _semaphore_and_amount(use):
    return (use, 1) if isinstance(use, str) else (use["sem"], use["count"])


def _elements(program, operand):
    """The buffer's name, and which of its elements the operand takes."""
    name, index = operand.removesuffix("]").split("[")
    buffer = next(buffer for buffer in program.buffers if buffer.name == name)
    taken = np.zeros(buffer.data.shape, bool)
    eval(f"taken[{index}, ...]", {"taken": taken})[...] = True
    return name, taken


def _pasts(program):
    """For each step, the numbers of the steps that must have ended before it starts."""
    pasts = []
    latest = {}
    signals = defaultdict(list)  # The step that sent each unit of a count, oldest first.
    for step in program.steps:
        before = {latest[step.queue]} if step.queue in latest else set()
        for name, amount in map(_semaphore_and_amount, step.waits):
            before.update(signals[name][:amount])
            del signals[name][:amount]
        pasts.append(before.union(*(pasts[number] for number in before)))
        latest[step.queue] = step.number
        for name, amount in map(_semaphore_and_amount, step.signals):
            signals[name] += [step.number] * amount
    return pasts


def races(program):
    """Maps (buffer, line, later line) to how many bytes the two steps may fight over."""
    text = {}
    line = 4 + len(program.buffers)
    for queue in program.queues:
        line += 1
        for step in (step for step in program.steps if step.queue == queue):
            text[step.number] = line + 1 + len(step.waits[3:])
            line += len(step.lines())

    pasts = _pasts(program)
    accesses = [
        (step.number, key == "to", *_elements(program, step.fields[key]))
        for step in program.steps
        for key in ("from", "to")
        if key in step.fields
    ]
    sizes = {buffer.name: buffer.data.itemsize for buffer in program.buffers}
    found = defaultdict(set)
    for one, other in itertools.combinations(accesses, 2):
        (first, writes, name, taken), (then, also_writes, also_name, also_taken) = one, other
        unordered = first != then and first not in pasts[then]
        conflict = unordered and name == also_name and (writes or also_writes)
        if conflict and (shared := int((taken & also_taken).sum())):
            found[name, *sorted((text[first], text[then]))].add(shared * sizes[name])
    return dict(found)
