# Forms that the rules in spelling.py do not generate.
irregular:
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
  woman: women

# Real words that are one slip away from a word of the vocabulary.
never_typos: >
  barking barked barks
