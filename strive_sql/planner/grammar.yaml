# Words with a grammatical job. The lists under `words` hold exact forms; the other entries
# hold patterns, whose syntax is in patterns.py.

words:
  # Never reported, and invisible to patterns: "comes to a stop" matches `come to stop`.
  skipped: >
    a an the some any its his her their 's 're 'm 've 'd 'll it this these those that which who
    is are was were am be been being has have had having does do did will would can could
    there them they he she him please just also itself themselves currently

  # Never reported, but patterns can use them.
  filler: >
    , ; . / & and in on at of to with get gets got getting gotten make makes made making
    perform performs performed performing execute executes executed executing doing
    either where involving involves involve featuring containing contains contain
    maneuver maneuvers manoeuvre manoeuvres action present happens happening happened occurs occurring

  # Filler before the first meaningful word, and meaningful after it.
  openers: >
    when whenever where for all every each about of with , . what how

  # Words that may stand inside a phrase. Any unlisted word that ends in "ly" is one too.
  adverbs: very really quite too so rather pretty extremely again still now almost nearly barely

  conjunctions: ', ; . and but then'
  subordinators: >
    while whilst when whenever as because since after before until till once if unless although
    though for during causing forcing due

  # A bag of words cannot check these, so they are reported even if a caption holds them.
  relations: >
    then but or behind ahead front near nearby beside besides alongside next adjacent between among
    around round across toward towards into onto from past over under above below through by off out up
    down away inside outside within beyond against opposite along close closer closest nearest far
    farther farthest than more less fewer least most same different other another only both each
    lead leading preceding trailing following follows follow followed first last later
    earlier afterwards again simultaneously meanwhile faster slower together apart
  directions: >
    left right leftmost rightmost forward forwards backward backwards back rear north south east
    west northbound southbound eastbound westbound clockwise anticlockwise counterclockwise
  negators: >
    not no never without w/o none nobody nothing neither nor non cannot except excluding - dont
    doesnt didnt isnt arent wasnt cant wont
  numbers: >
    zero one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty sixty seventy eighty ninety hundred thousand half twice double dozen several many multiple
    few couple pair single m meter meters metre metres km kilometers kilometres km/h kmh kph mph m/s
    mile miles ft foot feet yard yards s sec secs second seconds minute minutes hour hours degree
    degrees percent per g

  # The event may not have happened.
  hedges: almost nearly barely tries trying tried attempts attempting attempted aborts aborted

  # A phrase that ends in one of these wants no noun after it: "ahead", unlike "ahead of".
  closers: >
    ahead front nearby left right side sides lane back rear way direction path away apart together
    proximity vicinity spot view road street
  dangling: of to from with by toward towards  # With no noun, these had a pronoun.
  prepositions: of with to into onto on in at by from for behind toward towards past across through around
  adjectives: nearby adjacent lead leading preceding front distant close cross  # "A nearby bus."
  reciprocals: directions paths together row line convoy abreast apart  # "Cars in a row."
  cessations: stop stops quit quits cease ceases ceased hardly  # Negations that no rule can say.
  bare_verbs: turn stop brake change accelerate slow merge cut overtake pass reverse swerve

  # These start the setting, which the embedding fallback leaves out.
  settings: at during near behind beside in on with by from

  auxiliaries: is are was were am has have had does do did will 're 'm
  possession: has have having had
  relatives: that which who
  articles: a an the some any this these those
  passive: is are was were am be been being 're 'm get gets got getting gotten
  undergoing: for after to of experiences experiencing encounters suffers sees avoids
  participles: cut hit struck overtaken undertaken run caught led

  # These cap the confidence, as the library's rules know nothing of the weather.
  weather: >
    rain rains raining rainy rainfall rainstorm drizzle downpour wet snow snows snowing snowy
    snowfall snowstorm blizzard sleet slush hail ice icy frost frosty frozen slippery fog foggy mist
    misty haze hazy storm storms stormy thunderstorm wind windy crosswind sun sunny sunshine glare
    cloudy overcast weather flood flooded

negations:
  # The scope runs to the end of the clause.
  clause:
    - =not [yet] | =no longer | =never | =none | =nobody | =nothing | =neither | =nor | =cannot
    - =dont | =doesnt | =didnt | =isnt | =arent | =wasnt | =cant | =wont
    - "!after(with) =no"
    - (fail|failure|refuse|unable|forget|neglect) to | instead of | rather than | hardly
    - (avoid|prevent) before(turning|braking|stopping|changing|overtaking|merging|swerving|cutting)
    - >-
      (=stop|stops|quit|cease)
      before(accelerating|braking|turning|reversing|tailgating|swerving|slowing|overtaking)
  # The scope also ends at the next verb: "a car without lights turns".
  noun:
    - =without | =w/o | =except | =excluding | after(with) =no | other than | apart from | free of
  word:
    - =non | =-

causes:
  - because | due | owing | since | cause | force | thanks to | result of | response to | reaction to
  - to (avoid|let|allow|yield|dodge|miss) | avoiding | for !before(<number>)

# Words that join two clauses, by what they mean.
joints:
  and: ["and [also] | but | , | ; | . | & | as well as"]
  or: [or | /]
  while:
    - "[just] (while | whilst | when | whenever | as | where | during) | at same time as"
  cause: [~because | ~since]
  then:
    - "[and] (then | afterwards | subsequently | later) [immediately] | before | until | till | prior to"
    - followed by !before(<object>)
    - after(wait | down | accelerate | stop | lane) to before(turn | merge | change | make | enter | pass | overtake)
  after: ["[just | right | immediately | shortly] after | once"]
