"""Level, noise floor and speech detection. Times are in seconds and levels in dB."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.language import ints
from lowvq.kernels.logarithm import DB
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
            depth=round(DB * self.depth),
            rise=round(DB * self.rise * context.hop / context.rate),
            decay=round(DB * self.decay * context.hop / context.rate),
            reach=round(DB * self.reach),
            headroom=round(DB * self.headroom),
            margin=round(DB * self.margin),
            pre_roll=context.frames(self.pre_roll),
            hangover=context.frames(self.hangover),
            floor_span=context.frames(self.floor_span),
        )
        state = TrackerState(
            waiting=np.zeros((ahead + 1, context.size), np.int16),
            loudness=ints(ahead + 1),
            newest=ints(),
            recent=ints(2),
            quietest=ints(2),
            span_age=ints(),
            followed=ints(),
            level=ints(),
            prominence=ints(),
            speech_left=ints(),
        )
        return Stage(tables, state, context.size, ahead * context.hop)
