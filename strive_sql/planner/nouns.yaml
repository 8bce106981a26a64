# Who a query is about. The longest match wins; on a tie, the one listed first.
# Words match their plurals too. The syntax is in patterns.py.

shorthand:
  a: a | an | the
  person: person | people | man | woman | someone | somebody | guy | rider | kid | child
  riding: (on | riding [on]) [$a]
  driver: "[driver]"
  place: at | near | on | over | through | before | after | past | towards | toward | approach | approaching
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
    !after(<thing>) (show | find | list | fetch | retrieve | display | search [for] | look for
    | looking for) [all | every] [the] [$results]
  - (can | could | would) you | (can | could) (i | we) (see | have | get)
  - >-
    (i | we) ['d | would | 'm | am | 're | are] (want | need | like | looking for)
    (to (see | find) | !before(to))
  - (i | we) [can] see
  - "([driving] $result | !after(<thing>) $results before(of | with)) [showing | where | when | in which]"
  - (is | are) (visible | present | seen | shown) | in (view | sight)
  - (down | along | up) before(the (road | street | highway | freeway | motorway))

# Lanes that a lane change can lead into.
lane:
  - >-
    (=bus | =bike | =bicycle | =cycle | =truck | =tram | =taxi | carpool | hov | parking | passing
    | overtaking | oncoming | opposing | merge | merging | acceleration | deceleration | slow | fast
    | exit | emergency) lane !before(change | changing | switch | shift | keeping)
  - "[left | right] [hand] (=turn | turning) [only] lane"

# Compounds in which a word for a class or an event names something else.
scenery:
  - (=bus | =tram | =truck | =taxi) (=stop | station | shelter | depot | terminal | rank | stand)
  - (at | near | past) [the] (=bus | =tram) stops
  - (=tram | =bike | =bicycle | =cycle | =pedestrian) (track | path | rack | bridge | zone | area)
  - =pedestrian (light | signal | island) | =car (=park | wash | door | dealership)
  - >-
    (zebra | pelican | level | railroad | railway | rail | train | school | marked) crossing
    | =cross (=walk | =street | roads)
  - >-
    $place [$a] =pedestrian crossing
    !before([$a] (road | street | our | my | ego) | in front | ahead | from)
  - (at | on | near) $a crossing !before(<thing>)
  - (=pedestrian | =animal | =deer) crossing sign | =pedestrian crossings
  - (=stop | yield | give way | speed limit | exit | =turn | no entry) (sign | line | light)
  - (all | four | 4 | three | 3 | two | 2) way stop | =stop and go | rest stop
  - parking (lot | garage | space | spot | area | bay | structure | meter)
  - (=brake | braking | reverse | reversing) (light | lamp | pad) | (=turn | turning) (signal | indicator)
  - "[left | right] =turn (signal | arrow | indicator) | right of way | mountain pass"
  - =speed (bump | hump | limit | camera) | hard shoulder | blind spot | dead end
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
    names:
      - (another | other) (vehicle | driver | motorist) | non ego [vehicle]
      - after(lead | leading | preceding | trailing | neighboring | neighbouring | adjacent) vehicle
      - (vehicle | driver) before(ahead | in front | behind)
  - classes: [vehicle]
    names: ["[motor] vehicle $driver | driver | motorist"]
  - classes: [car]
    names: ["[another | other] [passenger] (car | automobile | auto | sedan | suv | hatchback) $driver"]
    narrower: [taxi | cab | taxicab | jeep | coupe | convertible | limousine | limo | cruiser]
  - classes: [van]
    names: ["[another] (van | minivan) $driver"]
  - classes: [truck]
    names:
      - "[another | other] (truck | lorry | hgv | semi | semitruck | trucker) $driver"
      - semi [trailer] truck | semi trailer | tractor trailer | big rig | (18 | eighteen) wheeler
      - heavy goods vehicle | articulated lorry
    narrower: [tanker | firetruck | fire engine]
  - classes: [car, truck]
    narrower: [pickup !before(truck | zone | area | dropoff)]
  - classes: [van, truck]
    narrower: [ambulance]
  - classes: [truck, bus]
    names: [(large | heavy | big | long) vehicle]
  - classes: [bus]
    names: ["[another | other] (bus | coach | motorcoach) $driver"]
    narrower: [minibus | schoolbus | shuttle !before(bus)]
  - classes: [tram]
    names: [tram | streetcar | street car | trolley]
  - classes: [trailer]
    names: [trailer]
    narrower: [caravan]
  - classes: [motorcycle, motorcyclist]
    names:
      - (motorcycle | motorbike | motor (bike | cycle) | moped) [rider | driver] | motorcyclist
      - $person $riding (motorcycle | motorbike | moped)
  - classes: [cyclist, bicycle]
    names:
      - cyclist | bicyclist | (bicycle | bike | pushbike) [rider] | (person | people | someone) cycling
      - ($person | cyclist) $riding (bicycle | bike)
    narrower: [ebike | e bike]
  - classes: [cyclist, bicycle, motorcycle, motorcyclist]
    names: [biker | rider | two wheeler]
  - classes: [scooter]
    names: ["[e] scooter [rider] | escooter | $person $riding [e] scooter"]
  - classes: [pedestrian]
    names:
      - pedestrian | ped | person | people | walker | human
      - (pedestrian | person | people | someone | somebody) on foot
    narrower: [man | woman | child | kid | boy | girl | lady | jogger | runner | worker | jaywalker | officer | crowd !before(of)]
  - classes: [wheelchair]
    names: ["wheelchair [user] | $person in [$a] wheelchair"]
  - classes: [stroller]
    names: [stroller | pram | pushchair | baby carriage]
  - classes: [animal]
    names: [animal | wildlife]
    narrower: [dog | cat | deer | horse | cow | sheep | moose]
  - classes: [cone]
    names: ["[traffic] (cone | pylon)"]
  - classes: [barrel]
    names: ["[traffic] barrel | traffic drum"]
  - classes: [bollard]
    names: [bollard]
  - classes: [barrier]
    names: ["[crash] barrier | barricade"]
    narrower: [guardrail | guard rail]
  - classes: [sign]
    names: ["[traffic | road | street] sign | signpost"]
  - classes: [vulnerable]
    names: ["vulnerable [road] user | vru"]
  - classes: [road_user]
    names: ["[another | other] (road user | traffic participant | agent | actor) | someone | somebody"]
  - classes: [any]
    names: [object | obstacle | something | anything]
