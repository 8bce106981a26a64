"""Slow, obvious versions of the shorthands, written from their meanings."""

from functools import partial
from math import inf, isnan, nan, pi, radians

from naive import all_of, any_of, compare, crisp, first_known, lasting, negated
from naive_operators import ANY
from naive_relations import Relations, during


def _gate(field, comparison, value):
    return {"op": "gate", "field": field, "comparison": comparison, "value": value}


_ASTRAY = {"op": "all_of", "signals": [{"op": "on_road"}, _gate("crossing_distance_m", ">", 1)]}
_FILTERS = (
    *("stationary", "moving", "accelerating", "braking", "lateral_acceleration", "turning"),
    *("on_road", "on_lane_type", "on_intersection", "near_intersection", "in_drivable_area"),
    *("at_crossing", "wrong_way", "jaywalking"),
)


def _under(time_s, under_s):
    return 0 if time_s > under_s else 1 - time_s / under_s


class Traffic(Relations):
    """A scene that knows every operator."""

    def _scoring(self, rule):
        """A filter on one track scores as its subject does, and jaywalking also by its duration."""
        own = [{"op": "lasting", "signal": _ASTRAY, "scale_s": 1, "minimum_s": 1}]
        if rule["op"] in _FILTERS:
            return [rule.get("subject", ANY), *own * (rule["op"] == "jaywalking")]
        return super()._scoring(rule)

    def _links_while(self, signal, meanwhile, by, within_m=50):
        return self._link(during(signal), during(meanwhile), within_m)

    def _links_near(self, subject, others, within_m=10, **counts):
        return self._link(subject, others, within_m, **counts)

    def _links_in_direction(
        self, subject, others, side="ahead", within_m=50, margin_m=inf, **counts
    ):
        def test(pair):
            return all_of([pair.is_past(side), compare(pair.face(side)[1], "<=", margin_m)])

        return self._link(subject, others, within_m, test, **counts)

    def _links_facing(self, subject, others, within_deg=22.5, within_m=50):
        def test(pair):
            return compare(abs(pair.bearing_rad), "<=", radians(within_deg))

        return self._link(subject, others, within_m, test)

    def _links_heading_toward(self, subject, others, within_deg=22.5, min_mps=0.5, within_m=50):
        def test(pair):
            aimed = compare(abs(pair.course_bearing_rad), "<=", radians(within_deg))
            return all_of([aimed, compare(pair.closing_speed_mps, ">=", min_mps)])

        movers = {"op": "moving", "subject": subject, "min_mps": min_mps}
        return self._link(movers, others, within_m, test)

    def _links_relative_heading(self, subject, others, direction="same", within_m=50):
        angle = {"same": 0, "perpendicular": pi / 2, "opposite": pi}[direction]

        def test(pair):
            moves = [compare(abs(each["speed_mps"]), ">=", 1) for each in (pair.ours, pair.theirs)]
            return all_of(
                [compare(abs(pair.course_angle_rad - angle), "<=", pi / 4), any_of(moves)]
            )

        return self._link(subject, others, within_m, test)

    def _links_crossed_by(
        self, subject, others, side="ahead", sense="any", within_m=10, margin_m=5
    ):
        def crossing(seen, sign):
            def goes(pair):
                return all_of([compare(sign * pair.face(side)[3], ">", 0.2), pair.is_past(side)])

            def reaches(pair, half):
                past, outside, offset, _ = pair.face(side)
                in_line_or_half = any_of([compare(outside, "<=", 0), compare(offset, half, 0)])
                return all_of([in_line_or_half, compare(past, "<=", within_m)])

            outside = seen.each(lambda pair: compare(pair.face(side)[1], ">", 0))
            close = seen.each(lambda pair: compare(abs(pair.face(side)[2]), "<=", margin_m))
            found = seen._meet(seen._marked(seen.each(goes), outside), close)
            for half in "<>":
                found = seen._marked(found, seen.each(partial(reaches, half=half)))
            return found

        def condition(seen):
            signs = {"any": (1, -1), "anticlockwise": (1,), "clockwise": (-1,)}[sense]
            found = [crossing(seen, sign) for sign in signs]
            return {key: any_of([each[key] for each in found]) for key in seen.samples}

        movers = {"op": "moving", "subject": others, "min_mps": 0.2}
        return self._link(subject, movers, within_m + margin_m, condition=condition)

    def _links_following(self, subject, others, within_m=25):
        def test(pair):
            in_line = all_of([crisp(pair.next_lane), compare(abs(pair.left_m), "<", 5)])
            intruding = all_of([crisp(pair.neighbour_lane), compare(pair.overlap_m, ">", 0)])
            in_lane = first_known([any_of([in_line, intruding]), pair.in_lane_by_geometry])
            close = compare(pair.past_end_m, "<=", within_m)
            askew = pair.course_angle_rad > radians(60)
            return 0 if askew else all_of([pair.is_past("ahead"), close, in_lane])

        return self._link(subject, others, within_m + 5, test)

    def _links_same_lane(self, subject, others, within_m=100):
        return self._link(subject, others, within_m, lambda pair: pair.in_lane)

    def _links_side_of_road(self, subject, others, side="same", within_m=100):
        def test(pair):
            return crisp(pair.same_side if side == "same" else pair.opposite_side)

        return self._link(subject, others, within_m, test)

    def _links_nth_in_lane(self, subject, others, n=1, side="ahead", within_m=100):
        def test(pair):
            return all_of([pair.is_past(side), pair.in_lane])

        return self._link(subject, others, within_m, test, nth=n)

    def _links_time_to_collision(self, subject, others, under_s=2, within_m=80):
        def test(pair):
            return all_of([_under(pair.ttc_s, under_s), compare(pair.closing_speed_mps, ">", 0.5)])

        return self._link(subject, others, within_m, test)

    def _links_headway(self, subject, others, under_s=1, within_m=80):
        def test(pair):
            return all_of([_under(pair.headway_s, under_s), pair.is_past("ahead"), pair.in_lane])

        return self._link(subject, others, within_m, test)

    def _links_post_encroachment(self, subject, others, under_s=2, min_angle_deg=30, within_m=50):
        def test(pair):
            across = compare(pair.course_angle_rad, ">=", radians(min_angle_deg))
            return all_of([_under(pair.pet_s, under_s), across if min_angle_deg else inf])

        return self._link(subject, others, within_m, test)

    def _links_at_stop_sign(self, subject=ANY, within_m=10):
        gates = [
            *(_gate("forward_m", ">=", -1), _gate("forward_m", "<=", within_m)),
            *(_gate("abs(left_m)", "<", 7), _gate("course_angle_rad", ">=", pi / 2)),
            _gate("in_governed_lane", "=", 1),
        ]
        signs = {"op": "objects", "classes": ["stop_sign"]}
        seen = {
            "subject": signs,
            "others": subject,
            "condition": {"op": "all_of", "signals": gates},
        }
        return self._links_swap({"op": "relation", "within_m": within_m + 7} | seen)

    def _where(self, subject, test):
        return self._meet(self.signal(subject), {key: test(self.at[key]) for key in self.samples})

    def _while(self, signal, meanwhile, by="same", within_m=50):
        return self._meet(self._during(signal), self._during(meanwhile))

    def _stationary(self, subject=ANY, extent_m=3):
        return self._where(subject, lambda at: compare(at["extent_m"], "<", extent_m))

    def _rate(self, subject, read, low, high):
        def test(at):
            if at["extent_m"] < 3:
                return crisp(low <= 0 <= high)
            fits = all_of([compare(read(at), ">=", low), compare(read(at), "<=", high)])
            may_be_still = isnan(at["extent_m"]) and low <= 0 <= high
            return any_of([fits, nan if may_be_still else 0])

        return self._where(subject, test)

    def _moving(self, subject=ANY, min_mps=0.5, max_mps=inf):
        return self._rate(subject, lambda at: abs(at["speed_mps"]), min_mps, max_mps)

    def _accelerating(self, subject=ANY, min_mps2=0.65, max_mps2=inf):
        return self._rate(subject, lambda at: at["accel_mps2"], min_mps2, max_mps2)

    def _braking(self, subject=ANY, min_mps2=1):
        return self._rate(subject, lambda at: -at["accel_mps2"], min_mps2, inf)

    def _lateral_acceleration(self, subject=ANY, min_mps2=-inf, max_mps2=inf):
        return self._rate(subject, lambda at: at["lateral_accel_mps2"], min_mps2, max_mps2)

    def _turning(self, subject=ANY, direction="any", min_deg=45):
        steering = {"left": (">", 0.015), "right": ("<", -0.015)}
        rolls = {"op": "ever", "signal": _gate("abs(speed_mps)", ">", 0.2)}
        stands = {"op": "none_of", "signals": [rolls | {"before_s": 1, "after_s": 1}]}
        may_roll = {"op": "unless", "signal": stands}
        turns = [
            self._overall_change(
                {"op": "all_of", "signals": [_gate("yaw_rate_radps", *test), may_roll]},
                "heading_rad",
                1.57,
                radians(min_deg),
            )
            for side, test in steering.items()
            if direction in ("any", side)
        ]
        return self._where(
            subject, lambda at: 0 if at["extent_m"] < 3 else any_of([t[at.key] for t in turns])
        )

    def _changing_lanes(self, subject=ANY, direction="any"):
        sides = [side for side in ("left", "right") if direction in ("any", side)]
        found = [self._event(f"lane_change_{side}") for side in sides]
        return self._where(subject, lambda at: any_of([each[at.key] for each in found]))

    def _on_road(self, subject=ANY):
        return self._where(subject, lambda at: compare(at["lane"], "!=", -1))

    def _on_lane_type(self, subject=ANY, lane_type="vehicle"):
        code = {"vehicle": 1, "bus": 2, "bike": 3}[lane_type]
        return self._where(subject, lambda at: compare(at["lane_type"], "=", code))

    def _on_intersection(self, subject=ANY):
        return self._where(subject, lambda at: crisp(at["on_intersection"]))

    def _near_intersection(self, subject=ANY, within_m=5):
        return self._where(
            subject, lambda at: compare(at["intersection_distance_m"], "<=", within_m)
        )

    def _in_drivable_area(self, subject=ANY):
        return self._where(subject, lambda at: crisp(at["in_drivable_area"]))

    def _at_crossing(self, subject=ANY, within_m=1):
        return self._where(subject, lambda at: compare(at["crossing_distance_m"], "<=", within_m))

    def _wrong_way(self, subject=ANY):
        def against(at):
            return all_of(
                [compare(at["lane_angle_rad"], ">", 2.36), negated(at["on_intersection"])]
            )

        def drives(at):
            forwards = [compare(at["speed_mps"], ">", 1), compare(at["slip_rad"], "<", 2.5)]
            return 0 if at["extent_m"] < 3 else all_of(forwards)

        held = self._by_run(lasting, self._where(ANY, against), 1, 1)
        driven = self._marked(held, self._where(ANY, drives))
        return self._meet(self.signal(subject), self._objects(["wheeled"]), driven)

    def _jaywalking(self, subject=ANY):
        astray = self.signal(_ASTRAY)
        walkers = self._objects(["pedestrian"])
        return self._meet(self.signal(subject), walkers, self._by_run(lasting, astray, 1, 1))
