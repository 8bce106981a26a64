# An example for each operator. tests/test_reference.py says which tracks each must find.

# Signals and logic

objects:
  finds: Buses and trucks.
  rule: strive.objects('bus', 'truck')
closest:
  finds: The car that comes closest to the ego, in each clip.
  rule: strive.closest(strive.objects('car'))
gate:
  finds: Anything faster than 20 m/s.
  rule: strive.gate('speed_mps', '>', 20)
attribute:
  finds: Red tracks, where the track table has a column named colour.
  rule: strive.attribute('colour', 'red')
metadata:
  finds: Pedestrians in logs whose weather is rain.
  rule: strive.all_of(strive.objects('pedestrian'), strive.metadata('weather', 'rain'))
change:
  finds: Anything that loses 7 m/s or more within 3 s. A loss of 15 m/s scores 1.
  rule: strive.change('speed_mps', window_s => 3, scale => 15, direction => 'down', minimum => 7)
level:
  finds: Anything faster than 15 m/s. The score reaches 1 at 35 m/s.
  rule: strive.level('speed_mps', zero => 15, one => 35)
all_of:
  finds: Trucks faster than 10 m/s.
  rule: strive.all_of(strive.objects('truck'), strive.gate('speed_mps', '>', 10))
any_of:
  finds: Anything that is a truck, or faster than 20 m/s.
  rule: strive.any_of(strive.objects('truck'), strive.gate('speed_mps', '>', 20))
none_of:
  finds: Pedestrians who are known to be outside the drivable area.
  rule: strive.all_of(strive.objects('pedestrian'), strive.none_of(strive.in_drivable_area()))
first_known:
  finds: Pedestrians in a lane or, in a log with no map, within 2 m of the ego's path.
  rule: |-
    strive.all_of(
        strive.objects('pedestrian'),
        strive.first_known(strive.on_road(), strive.gate('abs(lateral_m)', '<', 2)))
above:
  finds: Anything that loses speed, within 3 s, with a score of at least 0.5.
  rule: strive.above(strive.change('speed_mps', window_s => 3, scale => 14, direction => 'down'), 0.5)
unless:
  finds: Cars that are not red, and cars of unknown colour.
  rule: strive.all_of(strive.objects('car'), strive.unless(strive.attribute('colour', 'red')))
ever:
  finds: Anything faster than 4 m/s that stood still within the last 5 s.
  rule: |-
    strive.all_of(
        strive.gate('speed_mps', '>', 4),
        strive.ever(strive.gate('speed_mps', '<', 0.5), before_s => 5))
while_ego:
  finds: Pedestrians who are in view while the ego brakes.
  rule: strive.all_of(strive.objects('pedestrian'), strive.while_ego(strive.braking()))
lasting:
  finds: Anything that stands still for 4 s or more. 10 s scores 1.
  rule: strive.lasting(strive.gate('speed_mps', '<', 0.5), scale_s => 10, minimum_s => 4)
rule:
  finds: Cars within 40 m of the ego that move 2 m or more across its path within 4 s.
  rule: |-
    strive.rule(
        subject => strive.objects('car'),
        gates   => ARRAY[strive.gate('distance_m', '<', 40)],
        scores  => ARRAY[strive.change('lateral_m', window_s => 4, scale => 7, minimum => 2)])

# Time

during:
  finds: Anything that is losing 5 m/s or more within 3 s at the same time as the ego brakes.
  rule: |-
    strive.all_of(
        strive.during(strive.change('speed_mps', 3, 10, direction => 'down', minimum => 5)),
        strive.while_ego(strive.braking()))
event:
  finds: Cars that cut in ahead of a truck. The truck is related.
  rule: strive.event('cut_in', strive.objects('car'), target => strive.objects('truck'))
containing:
  finds: The whole of each spell of braking that at some time passes 3.5 m/s².
  rule: strive.containing(strive.braking(), strive.gate('accel_mps2', '<', -3.5))
overall_change:
  finds: Spells of braking that shed 10 m/s or more in all. 20 m/s scores 1.
  rule: strive.overall_change(strive.braking(), 'speed_mps', scale => 20, minimum => 10)
then:
  finds: Anything that brakes, and speeds up again within 3 s.
  rule: strive.then(strive.braking(), strive.accelerating(), within_s => 3)

# Trends and scales

windowed:
  finds: Anything that covers over 80 m in the next 4 s. The score reaches 1 at 140 m.
  rule: strive.windowed('speed_mps', statistic => 'total', after_s => 4, zero => 80, one => 140)
rescaled:
  finds: Anything faster than 20 m/s. The score reaches 1 at 30 m/s.
  rule: strive.rescaled(strive.level('speed_mps', zero => 0, one => 40), zero => 0.5, one => 0.75)

# Relations

relation:
  finds: The ego, while it closes on a vehicle within 30 m at over 3 m/s.
  rule: |-
    strive.relation(
        strive.objects('ego'), strive.objects('vehicle'),
        condition => strive.gate('closing_speed_mps', '>', 3), within_m => 30)
between:
  finds: Pedestrians between two vehicles that are each within 3 m.
  rule: strive.between(strive.objects('pedestrian'), strive.objects('vehicle'), within_m => 3)
swap:
  finds: The vehicles that the ego follows. The ego is related.
  rule: strive.swap(strive.following(strive.objects('ego'), strive.objects('vehicle')))

# Shorthands for one track

stationary:
  finds: Cars that stay in one place all the time that they are seen.
  rule: strive.stationary(strive.objects('car'))
moving:
  finds: Cars at 15 to 30 m/s.
  rule: strive.moving(strive.objects('car'), min_mps => 15, max_mps => 30)
accelerating:
  finds: Cars that gain speed at 1.5 m/s² or more.
  rule: strive.accelerating(strive.objects('car'), min_mps2 => 1.5)
braking:
  finds: Vehicles that brake at 3 m/s² or more.
  rule: strive.braking(strive.objects('vehicle'), min_mps2 => 3)
lateral_acceleration:
  finds: Cars that corner to the right at 3 m/s² or more.
  rule: strive.lateral_acceleration(strive.objects('car'), max_mps2 => -3)
turning:
  finds: Vehicles that turn left.
  rule: strive.turning(strive.objects('vehicle'), 'left')
changing_lanes:
  finds: Vehicles that move into the lane on their right.
  rule: strive.changing_lanes(strive.objects('vehicle'), 'right')
on_road:
  finds: Pedestrians in a lane.
  rule: strive.on_road(strive.objects('pedestrian'))
on_lane_type:
  finds: Cars in a bus lane.
  rule: strive.on_lane_type(strive.objects('car'), 'bus')
on_intersection:
  finds: Vehicles on an intersection.
  rule: strive.on_intersection(strive.objects('vehicle'))
near_intersection:
  finds: Pedestrians within 10 m of an intersection.
  rule: strive.near_intersection(strive.objects('pedestrian'), within_m => 10)
in_drivable_area:
  finds: Pedestrians in the drivable area, in a lane or not.
  rule: strive.in_drivable_area(strive.objects('pedestrian'))
at_crossing:
  finds: Pedestrians on a crossing, or within 1 m of one.
  rule: strive.at_crossing(strive.objects('pedestrian'))
at_stop_sign:
  finds: Vehicles at a stop sign.
  rule: strive.at_stop_sign(strive.objects('vehicle'))
wrong_way:
  finds: Cyclists who ride against the traffic of their lane.
  rule: strive.wrong_way(strive.objects('cyclist'))
jaywalking:
  finds: Pedestrians in the road, away from any crossing.
  rule: strive.jaywalking()
without:
  finds: Cars that brake with no vehicle ahead in their lane, then or in the 2 s before.
  rule: |-
    strive.without(
        strive.braking(strive.objects('car')),
        strive.following(strive.objects('car'), strive.objects('vehicle')),
        before_s => 2)
while:
  finds: Anything that brakes while it turns.
  rule: strive.while(strive.braking(), strive.turning())

# Shorthands for relations

near:
  finds: Pedestrians with at least two vehicles within 3 m.
  rule: strive.near(strive.objects('pedestrian'), strive.objects('vehicle'), 3, at_least => 2)
in_direction:
  finds: The ego, with a vehicle alongside on its right.
  rule: strive.in_direction(strive.objects('ego'), strive.objects('vehicle'), 'right', margin_m => 0)
facing:
  finds: Pedestrians who face the ego.
  rule: strive.facing(strive.objects('pedestrian'), strive.objects('ego'))
heading_toward:
  finds: Pedestrians who walk toward the ego.
  rule: strive.heading_toward(strive.objects('pedestrian'), strive.objects('ego'))
relative_heading:
  finds: Vehicles that travel the opposite way to the ego.
  rule: strive.relative_heading(strive.objects('vehicle'), strive.objects('ego'), 'opposite')
crossed_by:
  finds: The ego, while a pedestrian crosses up to 10 m ahead of it.
  rule: strive.crossed_by(strive.objects('ego'), strive.objects('pedestrian'))
following:
  finds: Cars that follow a truck.
  rule: strive.following(strive.objects('car'), strive.objects('truck'))
same_lane:
  finds: Cars in the ego's lane, ahead or behind.
  rule: strive.same_lane(strive.objects('car'), strive.objects('ego'))
side_of_road:
  finds: Vehicles on the other side of the road from the ego.
  rule: strive.side_of_road(strive.objects('vehicle'), strive.objects('ego'), 'opposite')
nth_in_lane:
  finds: The second vehicle ahead of the ego in its lane. The ego is related.
  rule: strive.swap(strive.nth_in_lane(strive.objects('ego'), strive.objects('vehicle'), 2))
time_to_collision:
  finds: The ego, when it is under 2 s from hitting a vehicle.
  rule: strive.time_to_collision(strive.objects('ego'), strive.objects('vehicle'))
headway:
  finds: Vehicles less than 1 s behind another.
  rule: strive.headway(strive.objects('vehicle'), strive.objects('vehicle'))
post_encroachment:
  finds: The ego, where a cyclist crosses the same ground under 2 s before or after it.
  rule: strive.post_encroachment(strive.objects('ego'), strive.objects('cyclist'))
