"""Every scenario's name, script and setting."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from strive_sql.demo import bus_decoys, encounters, manoeuvres
from strive_sql.demo.bus_decoys import BUS
from strive_sql.demo.scene import LEFT, RIGHT, Scene

Script = Callable[[Scene], None]


class Scenario(NamedTuple):
    script: Script
    event: str | None  # The one to list first, where the script notes several.
    by_ego: bool
    urban_only: bool


_EVENTS: dict[str, Script] = {
    "cut_in": encounters.cut_in,
    "cut_out": encounters.cut_out,
    "lane_change_left": partial(manoeuvres.lane_change, side=LEFT),
    "lane_change_right": partial(manoeuvres.lane_change, side=RIGHT),
    "turn_left": partial(manoeuvres.turn, side=LEFT),
    "turn_right": partial(manoeuvres.turn, side=RIGHT),
    "sharp_turn": manoeuvres.sharp_turn,
    "u_turn": manoeuvres.u_turn,
    "hard_braking": manoeuvres.hard_braking,
    "slowing": manoeuvres.slowing,
    "accelerating": manoeuvres.accelerating,
    "coming_to_stop": manoeuvres.coming_to_stop,
    "stopped": manoeuvres.stopped,
    "pulling_away": manoeuvres.pulling_away,
    "steady_driving": manoeuvres.steady_driving,
    "reversing": manoeuvres.reversing,
    "closing_in": encounters.closing_in,
    "tailgating": encounters.tailgating,
    "overtaking": encounters.overtaking,
    "being_overtaken": encounters.being_overtaken,
    "oncoming": encounters.oncoming,
    "crossing_path": encounters.crossing_path,
    "swerving": manoeuvres.swerving,
    "loss_of_control": manoeuvres.loss_of_control,
    "near_miss": encounters.near_miss,
    "collision": encounters.collision,
}
_NEVER_BY_EGO = {"oncoming", "crossing_path"}
_URBAN_ONLY = {
    *("turn_left", "turn_right", "sharp_turn", "u_turn", "crossing_path"),
    *("coming_to_stop", "stopped", "pulling_away", "reversing"),
}
_BUS_DECOYS: dict[str, tuple[Script, str | None]] = {
    "car_cut_in_beside_bus": (bus_decoys.car_cut_in_beside_bus, "cut_in"),
    "bus_cut_out": (partial(encounters.cut_out, classes=BUS), "cut_out"),
    "bus_on_bend": (bus_decoys.bus_on_bend, None),
    "ego_changes_lane_behind_bus": (bus_decoys.ego_changes_lane_behind_bus, None),
    "oncoming_bus": (partial(encounters.oncoming, classes=BUS), None),
    "bus_changes_other_lanes": (bus_decoys.bus_changes_other_lanes, None),
}

# An event's name is the scenario in which another does it; with "ego_" before it, the ego does.
BY_NAME = {
    "bus_cut_in": Scenario(partial(encounters.cut_in, classes=BUS), "cut_in", False, False),
    **{
        name: Scenario(script, event, False, False) for name, (script, event) in _BUS_DECOYS.items()
    },
    **{
        f"ego_{event}" if by_ego else event: Scenario(script, event, by_ego, event in _URBAN_ONLY)
        for event, script in _EVENTS.items()
        for by_ego in (False, True)
        if not (by_ego and event in _NEVER_BY_EGO)
    },
}
SCENARIOS = tuple(BY_NAME)
BUS_DECOYS = tuple(_BUS_DECOYS)
# The demo's first search is for bus cut-ins, so they come round twice as often.
DEFAULT_MIX = (*SCENARIOS[:30], "bus_cut_in", *SCENARIOS[30:])
