# Who a query is about. The longest match wins; on a tie, the one listed first.
# Words match their plurals too. The syntax is in patterns.py.

shorthand:
  a: a | an | the
  person: person | people | man | woman | someone | somebody | guy | rider | kid | child
  riding: (on | riding [on]) [$a]
  driver: "[driver]"
  place: >-
    at | near | on | in | of | to | over | through | before | after | past | towards | toward | approach
    | enter | block | use | cross | from | outside
  works: construction | roadwork | road work | work
  # "Clip", "log" and "case" have other senses in traffic, so their place decides.
  result: >-
    scene | scenario | video | example | instance | situation | event | footage | occurrence
    | episode | (=clip | clips) !before(<thing> | <number> | $a)
    | (=clip | clips | log | case | moment | time | recording | segment | incident)
    before(where | when | in which | showing)
  results: $result | log | case | moment | recording | segment | incident | clips

# Ways of asking, which say nothing about the scene.
filler:
  - (show | find | give | get | fetch | list) (me | us) [all | every] [the] [$results]
  - >-
    (please | !after(<thing>)) (show | find | list | fetch | retrieve | display | search [for] | look for
    | looking for) [all | every] [the] [$results]
  - (can | could | would) you | (can | could) (i | we) (see | have | get)
  - >-
    (i | we) ['d | would | 'm | am | 're | are] (want | need | like | looking for)
    (to (see | find) | !before(to))
  - (i | we) [can] see
  - "([driving] $result | !after(<thing>) $results before(of | with)) [showing | where | when | in which]"
  - (is | are) (visible | present | seen | shown) !before(to | from | by) | in (view | sight) !before(of)
  - in the (scene | log | clip) | whose (path | way) | located | positioned | situated | placed

# Places that a rule can test. Those named *_lane are lanes too.
places:
  intersection: ["[road | street] (intersection | junction | crossroad) | =cross roads"]
  crosswalk:
    - "[=pedestrian | marked] (crosswalk | =cross =walk) | (zebra | pelican | marked) (=crossing | crossings)"
    - >-
      after($place) [$a] =pedestrian =crossing
      !before([$a] (road | street | our | my | ego) | in front | ahead | from | between | behind | at [$a] crosswalk)
    - after(a | the | at | on | near) =crossing !before(<thing>) | =pedestrian crossings
  bus_lane: ["[dedicated | designated] =bus [only] lane !before(change | changing | switch | shift)"]
  bike_lane: ["[dedicated | designated] (=bike | =bicycle | =cycle | cycling) (lane | =path) !before(change | changing) | bikeway"]
  vehicle_lane:
    - >-
      ([regular | motor] =vehicle | vehicular | =car | [main] traffic | travel | regular | normal) lane
      !before(change | changing | switch | shift | keeping)
  road: ["[main] (road | street | roadway | carriageway) | middle of [the] (road | street)"]
  drivable: ["(drivable | driveable) [area | surface | region | space | zone]"]
  sidewalk: ["sidewalk | footpath | footway | (non drivable | nondrivable | undrivable) [area | surface | region]"]
  roadside: ["roadside | curb | kerb | curbside | after(the | at | on | by) (side | edge) of [the] (road | street)"]
  works: ["[active] ($works (zone | site | area) | [road] construction [work] | roadwork | road works)"]

# Other lanes that a lane change can lead into.
lane:
  - >-
    (=truck | =tram | =taxi | carpool | hov | parking | passing
    | overtaking | merge | merging | acceleration | deceleration | slow | fast
    | exit | emergency) lane !before(change | changing | switch | shift | keeping)
  - "[left | right] [hand] (=turn | turning) [only] lane"

# Compounds in which a word for a class or an event names something else.
scenery:
  - (=bus | =tram | =truck | =taxi) (=stop | station | shelter | depot | terminal | rank | stand)
  - (at | near | past) [the] (=bus | =tram) stops
  - (=tram | =bike | =bicycle | =cycle | =pedestrian) (track | rack | bridge | zone | area)
  - =pedestrian (light | signal | island) | =car (=park | wash | door | dealership)
  - (level | railroad | railway | rail | train | school) crossing | =cross =street
  - (=animal | =deer) crossing sign | =stop (line | light) | stopline
  - (yield | give way | speed limit | exit | =turn | no entry) (sign | line | light)
  - traffic (light | signal | circle | island | rule | law | accident) | (red | green | yellow | amber) light
  - =stop and go | rest stop | (without | with no) [$a] (rider | driver)
  - parking (lot | garage | space | spot | area | bay | structure | meter)
  - (=brake | braking | reverse | reversing) (light | lamp | pad) | (=turn | turning) (signal | indicator)
  - "[left | right] =turn (signal | arrow | indicator) | right of way | mountain pass"
  - =speed (bump | hump | limit | camera) | hard shoulder | dead end
  - (light | signal) [is | has] (turn | turned | turning | change | changed | changing) [to] (green | red | yellow | amber)
  - (turn | turned | turning) (on | off) [its | the | their] (light | headlight | wiper | hazard | signal | indicator | siren)

# `names` mean exactly these classes. `narrower` words choose the classes and stay left over.
mentions:
  - classes: [ego]
    names:
      - =i | =me | =we | =us | =my | =our | =ours | myself | ourselves | ego | av | sdc | egovehicle
      - >-
        ([our | my] (ego | host | own | subject | test | recording | camera | dashcam) | our | my)
        (vehicle | car | truck | van | bus | driver | av)
      - (autonomous | self driving | automated | driverless) (vehicle | car) | host | robotaxi
  - classes: [car, van, truck, bus, tram, motorcycle]  # Any vehicle but the ego.
    names: ["non ego [vehicle] | [vehicle | vehicular | car] traffic"]
  - classes: [vehicle]
    names: ["[motor | motorized | motorised] vehicle $driver | driver | motorist"]
  - classes: [car]
    names:
      - "[passenger | regular] (car | automobile | auto | sedan | suv | hatchback) $driver"
      - (passenger | regular | normal | ordinary | standard | small | personal) vehicle
    narrower: [taxi | taxicab | cab | jeep | coupe | convertible | limousine | limo | cruiser]
  - classes: [van]
    names: ["(van | minivan) $driver"]
  - classes: [van, box_truck]
    names: [(delivery | cargo) (van | vehicle)]
  - classes: [truck]
    names:
      - "[delivery | freight | heavy | large | big | commercial] (truck | lorry | hgv | semi | semitruck | trucker) $driver"
      - semi [trailer] truck | semi trailer | tractor trailer | big rig | (18 | eighteen) wheeler
      - heavy goods vehicle | articulated lorry
    narrower: [tanker | firetruck | fire engine]
  - classes: [box_truck]
    names: [(box | cube) (truck | van) | boxtruck]
  - classes: [truck_cab]
    names: ["[semi] truck (cab | tractor) | tractor unit | semi cab"]
  - classes: [construction_vehicle, large_vehicle]
    names: [construction (vehicle | truck | machine | machinery)]
    narrower: [excavator | bulldozer | digger | forklift | tractor]
  - classes: [car, truck]
    narrower: [pickup !before(truck | zone | area | dropoff)]
  - classes: [van, truck]
    narrower: [ambulance]
  - classes: [truck, bus]
    names: [(large | heavy | big | long | oversized) vehicle]
  - classes: [bus]
    names: ["[city | transit | public] (bus | coach | motorcoach) $driver"]
    narrower: [minibus | shuttle !before(bus)]
  - classes: [school_bus]
    names: [school bus | schoolbus]
  - classes: [articulated_bus]
    names: [(articulated | bendy | accordion) bus]
  - classes: [tram]
    names: [tram | streetcar | street car | trolley | train | (railed | rail) vehicle | light rail]
  - classes: [trailer]
    names: ["[vehicular | =vehicle] trailer"]
    narrower: [caravan]
  - classes: [message_board_trailer]
    names: ["[mobile | portable] (message | arrow) (board | sign) [trailer]"]
  - classes: [traffic_light_trailer]
    names: [traffic (light | signal) trailer | (mobile | portable | temporary) traffic (light | signal)]
  - classes: [motorcycle, motorcyclist]
    names:
      - (motorcycle | motorbike | motor (bike | cycle) | moped) [rider | driver] | motorcyclist
      - ($person | motorcyclist | pedestrian) $riding (motorcycle | motorbike | moped)
  - classes: [cyclist, bicycle]
    names:
      - cyclist | bicyclist | (bicycle | bike | pushbike) [rider] | (person | people | someone) cycling
      - ($person | cyclist | bicyclist | pedestrian) $riding (bicycle | bike)
    narrower: [ebike | e bike]
  - classes: [cyclist, bicycle, motorcycle, motorcyclist]
    names: [biker | rider | two wheeler | two wheeled vehicle]
  - classes: [scooter]
    names:
      - "[e | electric] scooter [rider] | escooter | wheeled device"
      - ($person | pedestrian) $riding ([e | electric] scooter | wheeled device)
    narrower: [skateboard | skateboarder | segway]
  - classes: [wheeled_rider]
    names: ["wheeled [device] rider"]
  - classes: [pedestrian]
    names:
      - pedestrian | ped | person | people | walker | human | individual | bystander | owner
      - (pedestrian | person | people | someone | somebody) on foot
    narrower: ["man | woman | child | kid | boy | girl | lady | [construction | road] worker | officer"]
  - classes: [official_signaler]
    names:
      - "[official | traffic] (signaler | signaller) [directing traffic] | flagger | flagman | crossing guard"
      - traffic (officer | controller | warden | cop) | ($person | official | [police] officer) directing traffic
  - classes: [wheelchair]
    names: ["wheelchair [user] | ($person | pedestrian) (in | using) [$a] wheelchair"]
  - classes: [stroller]
    names: ["[baby] (stroller | pram | pushchair | buggy) | baby carriage"]
  - classes: [animal]
    names: [animal | wildlife]
    narrower: [cat | deer | horse | cow | sheep | moose]
  - classes: [dog]
    names: [dog]
  - classes: [cone]
    names: ["[traffic | construction | road | safety] (cone | pylon) | trafficcone"]
  - classes: [barrel]
    names: ["[traffic | construction] barrel | (traffic | construction) drum"]
  - classes: [bollard]
    names: ["[traffic | construction] bollard"]
  - classes: [barrier]
    names: ["[crash | road | concrete] barrier | barricade"]
    narrower: [guardrail | guard rail]
  - classes: [cone, barrel, barrier, bollard]  # Not every source has a class for barriers.
    names: [$works (barrier | barricade)]
  - classes: [cone, barrel, barrier, message_board_trailer, traffic_light_trailer]
    names: [$works (indicator | marker | object | equipment | element | item)]
  - classes: [sign]
    names: ["[traffic | road | street] sign | signpost | signage"]
  - classes: [stop_sign]
    names: [=stop sign | stopsign]
    narrower: [(all | four | 4 | three | 3 | two | 2) way stop]
  - classes: [mobile_pedestrian_sign]
    names: ["[mobile | portable] (=pedestrian [=crossing] | crosswalk) sign"]
  - classes: [vulnerable]
    names: ["vulnerable [road] user | vru"]
  - classes: [road_user]
    names: ["road user | traffic participant | agent | actor | someone | somebody"]
  - classes: [any]
    names: [object | obstacle | something | anything | everything]
