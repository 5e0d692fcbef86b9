"""Level, noise floor and speech detection. Times are in seconds and levels in dB."""

from typing import Annotated

from msgspec import Meta

from lowvq.kernels.language import f32, floats, ints
from lowvq.kernels.tracker import Tracker, TrackerState
from lowvq.stages import Context, Stage, StageSettings

Seconds = Annotated[float, Meta(ge=0, le=2)]
Decibels = Annotated[float, Meta(ge=0, le=70)]


class Settings(StageSettings, frozen=True):
    sections = ("tracker",)

    look_ahead: Seconds = 0.25
    pre_roll: Seconds = 0.1
    hangover: Seconds = 0.15
    floor_span: Annotated[float, Meta(ge=0.1, le=10)] = 1.0
    depth: Decibels = 50.0
    rise: Decibels = 20.0  # a second
    decay: Decibels = 4.0  # a second
    reach: Decibels = 0.0
    headroom: Decibels = 10.0
    margin: Decibels = 7.0

    def build(self, context: Context) -> Stage:
        if self.pre_roll > self.look_ahead:
            raise ValueError("the tracker's pre_roll is longer than its look_ahead")
        ahead = context.frames(self.look_ahead)
        tables = Tracker(
            depth=f32(self.depth),
            rise=f32(self.rise * context.hop / context.rate),
            decay=f32(self.decay * context.hop / context.rate),
            reach=f32(self.reach),
            headroom=f32(self.headroom),
            margin=f32(self.margin),
            pre_roll=context.frames(self.pre_roll),
            hangover=context.frames(self.hangover),
            floor_span=context.frames(self.floor_span),
        )
        state = TrackerState(
            waiting=floats(ahead + 1, context.size),
            loudness=floats(ahead + 1),
            newest=ints(),
            recent=floats(2),
            quietest=floats(2),
            span_age=ints(),
            followed=floats(),
            level=floats(),
            prominence=floats(),
            speech_left=ints(),
        )
        return Stage(tables, state, context.size, ahead * context.hop)
