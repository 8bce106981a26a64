"""RefAV's 21 reference programs as rules, and whether its outputs for each can be trusted."""

V, E = "strive.objects('vehicle')", "strive.objects('ego')"
P, B = "strive.objects('pedestrian')", "strive.objects('box_truck')"
_ANYWHERE = "within_m => 1000"

TRUSTED = {
    "category": V,
    "stationary": f"strive.stationary({V})",
    "accelerating": f"strive.accelerating({V})",
    "turning_left": f"strive.turning({V}, 'left')",
    "on_intersection": f"strive.on_intersection({V})",
    "composition": f"strive.on_intersection(strive.moving(strive.turning({V}, 'left'), 2))",
    "ego_on_intersection": f"strive.on_intersection({E})",
    "ped_near_ego": f"strive.near({P}, {E})",
    "ego_ped_ahead": f"strive.in_direction({E}, {P}, 'ahead')",
    "ego_following": f"strive.following({E}, {V})",
    "ego_following_truck": f"strive.following({E}, {B})",
    "ego_same_lane": f"strive.same_lane({E}, {V}, {_ANYWHERE})",
    "ego_same_lane_truck": f"strive.same_lane({E}, {B}, {_ANYWHERE})",
}
TAINTED = {
    "changing_lanes": f"strive.changing_lanes({V})",
    "ego_changing_lanes": f"strive.changing_lanes({E})",
    "ego_crossed": f"strive.crossed_by({E}, {V})",
    "veh_crossed_by_ped": f"strive.crossed_by({V}, {P})",
    "ped_at_crossing": f"strive.at_crossing({P})",
    "ped_toward_ego": f"strive.heading_toward({P}, {E}, {_ANYWHERE})",
    "veh_toward_ego": f"strive.heading_toward({V}, {E}, {_ANYWHERE})",
    "at_stop_sign": f"strive.at_stop_sign({V})",
}
PROGRAMS = TRUSTED | TAINTED
