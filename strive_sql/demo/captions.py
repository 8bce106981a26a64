"""Conditions, and the short notes that a person might write about a drive."""

from random import Random

from strive_sql.demo.drive import KnownEvent

_WEATHER = {
    "clear": ("clear", "dry", "clear skies"),
    "cloudy": ("cloudy", "overcast", "grey sky"),
    "rain": ("rain", "raining, wet road", "light rain", "heavy rain"),
    "fog": ("fog", "foggy", "misty, poor visibility"),
    "snow": ("snow", "snowing", "slush and snow"),
}
_LIGHT = {
    "day": ("daytime", "in daylight", "in the morning", "in the afternoon"),
    "dusk": ("at dusk", "at sunset", "in the evening"),
    "night": ("at night", "after dark", "late at night"),
}
_ROAD = {
    "urban": ("city street", "downtown", "urban road", "main road through town"),
    "highway": ("highway", "motorway", "freeway", "open highway"),
}
WEATHERS = ("clear", "clear", "clear", "clear", "cloudy", "cloudy", "rain", "rain", "fog", "snow")
LIGHTS = ("day", "day", "day", "dusk", "night", "night")

_NOUNS = {
    "ego": ("ego", "our car", "the ego vehicle"),
    "car": ("a car", "a sedan", "a hatchback"),
    "van": ("a van", "a delivery van"),
    "truck": ("a truck", "a lorry"),
    "bus": ("a bus", "a city bus"),
    "motorcycle": ("a motorcycle", "a motorbike"),
    "cyclist": ("a cyclist", "someone on a bike"),
    "pedestrian": ("a pedestrian", "a person"),
}
_PHRASES = {
    "cut_in": ("cuts in", "cuts in front of {other}", "squeezes in ahead of {other}"),
    "cut_out": ("cuts out", "leaves the lane ahead of {other}"),
    "lane_change_left": ("changes lane to the left", "moves over to the left"),
    "lane_change_right": ("changes lane to the right", "moves into the right lane"),
    "turn_left": ("turns left", "takes a left at the junction"),
    "turn_right": ("turns right", "makes a right into a side street"),
    "sharp_turn": ("turns sharply", "takes a tight corner fast"),
    "u_turn": ("makes a U-turn", "turns around"),
    "hard_braking": ("brakes hard", "slams on the brakes", "brakes suddenly"),
    "slowing": ("slows down", "eases off"),
    "accelerating": ("speeds up", "accelerates"),
    "coming_to_stop": ("comes to a stop", "rolls to a halt"),
    "stopped": ("is stopped", "waits without moving"),
    "pulling_away": ("pulls away", "sets off from a standstill"),
    "steady_driving": ("cruises along", "holds a steady speed"),
    "reversing": ("reverses", "backs up"),
    "closing_in": ("closes in on {other}", "catches up with {other}"),
    "tailgating": ("tailgates {other}", "follows {other} too closely"),
    "overtaking": ("overtakes {other}", "passes {other}"),
    "being_overtaken": ("is overtaken by {other}", "gets passed by {other}"),
    "oncoming": ("comes the other way", "goes by in the oncoming lane"),
    "crossing_path": ("crosses in front of {other}", "crosses the road ahead"),
    "swerving": ("swerves", "veers about in the lane"),
    "loss_of_control": ("loses control", "skids", "goes into a slide"),
    "near_miss": ("nearly hits {other}", "has a close call with {other}"),
    "collision": ("hits {other}", "crashes into {other}", "collides with {other}"),
}
_SETTINGS = ("{road} {light}, {weather}", "{weather}, {road} {light}", "{light}, {weather}, {road}")


def write_caption(
    rng: Random, weather: str, light: str, road: str, event: KnownEvent, other_category: str
) -> str | None:
    """Return nothing for half the drives, and mention the event in half of the rest."""
    kind = rng.random()
    if kind < 0.5:
        return None
    setting = rng.choice(_SETTINGS).format(
        weather=rng.choice(_WEATHER[weather]),
        light=rng.choice(_LIGHT[light]),
        road=rng.choice(_ROAD[road]),
    )
    sentences = [setting]
    if kind < 0.75:
        phrase = rng.choice(_PHRASES[event.event]).format(other=rng.choice(_NOUNS[other_category]))
        sentences.insert(rng.randint(0, 1), f"{rng.choice(_NOUNS[event.category])} {phrase}")
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)
