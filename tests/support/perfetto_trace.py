"""Reads a trace with Perfetto's own schema, and puts its events together by Perfetto's rules."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent


@dataclass
class Slice:
    track: str
    name: str
    start: int
    end: int
    depth: int
    details: dict[str, Any]


@dataclass
class Timeline:
    tracks: dict[int, Any] = field(default_factory=dict)
    slices: list[Slice] = field(default_factory=list)
    arrows: list[tuple[Slice, Slice]] = field(default_factory=list)
    counters: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))

    def on(self, track: str, name: str | None = None) -> list[Slice]:
        return [each for each in self.slices if each.track == track and name in (None, each.name)]


def read_timeline(file: Path) -> Timeline:
    """Fails on an unknown field or track, a slice that is not closed, or half an arrow."""
    trace = Trace.FromString(file.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size == file.stat().st_size

    timeline = Timeline()
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id != 0
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert not track.HasField("parent_uuid") or track.parent_uuid in timeline.tracks
            assert timeline.tracks.setdefault(track.uuid, track) is track
        else:
            assert packet.track_event.track_uuid in timeline.tracks

    stacks: dict[str, list[Slice]] = defaultdict(list)
    leaving: dict[int, Slice] = {}
    events = (packet for packet in trace.packet if packet.HasField("track_event"))
    for packet in sorted(events, key=lambda packet: packet.timestamp):
        event, time = packet.track_event, packet.timestamp
        track = timeline.tracks[event.track_uuid]
        stack = stacks[track.name]
        assert track.HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
        if event.type == TrackEvent.TYPE_COUNTER:
            timeline.counters[track.name].append((time, event.counter_value))
        elif event.type == TrackEvent.TYPE_SLICE_END:
            stack.pop().end = time
        else:
            notes = event.debug_annotations
            details = {note.name: getattr(note, note.WhichOneof("value")) for note in notes}
            made = Slice(track.name, event.name, time, time, len(stack), details)
            timeline.slices.append(made)
            if event.type == TrackEvent.TYPE_SLICE_BEGIN:
                stack.append(made)
            leaving |= dict.fromkeys(event.flow_ids, made)
            timeline.arrows += [(leaving.pop(flow), made) for flow in event.terminating_flow_ids]
    assert not leaving
    assert not any(stacks.values())
    return timeline
