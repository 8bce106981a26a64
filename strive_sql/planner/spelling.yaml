# Forms that the rules in spelling.py do not generate.
irregular:
  back: backes
  begin: began begun beginning
  blow: blew blown
  break: broke
  bring: brought
  bus: busses
  catch: caught
  child: children
  come: came
  do: does did done doing
  draw: drew drawn
  drive: drove driven
  fly: flew
  get: got gotten
  give: gave given
  go: goes went gone going
  hang: hung
  hold: held
  in: ins
  keep: kept
  lead: led
  leave: leaving
  lose: lost
  make: made
  man: men
  overtake: overtook overtaken
  ride: rode ridden
  run: ran
  sit: sat
  slide: slid
  speed: sped
  spin: spun
  stand: stood
  strike: struck
  swing: swung
  take: took taken
  undertake: undertook undertaken
  weave: wove
  wind: wound
  woman: women
  zigzag: zigzagged zigzagging

# Spellings that are read as another word.
variants:
  leftward: left
  leftwards: left
  rightward: right
  rightwards: right
  quicker: faster

# Typos are corrected to these words and their inflections only. With every word of the patterns
# as a candidate, hundreds of real words would pass for typos.
key_words: >
  accelerate acceleration ahead almost ambulance approach backwards barrier bicycle brake change
  between behind bicyclist bollard construction crosswalk follow intersection jaywalk junction meter multiple
  stroller toward within closely collide collision control crash cross cut cyclist decelerate deceleration direction from
  front lane left lorry merge motorbike motorcycle motorcyclist nearly oncoming opposite overtake
  pedestrian reverse right scooter sharp skid slow speed standstill stationary steady stop sudden
  suddenly swerve switch tailgate trailer truck turn vehicle wheelchair

# Real words that are one slip away from a key word.
never_typos: >
  baked baking fallow mater metal stroll strolled barked barking barks controller crushed crushes crushing forms landed landing leaned
  leaning loaned merger mergers revered seeded seeds serve served serves serving shaped shaping
  shared sharing skied skies skiing speedy steamy stoop stooped stooping tuned tuning
