# More English: further topics, minimal pairs and a fact to recall. Model-written.
language: en

openers:
  - (hey|hi|okay|so|well|now|alright|um|and|right|oh)[,]
  - (please tell me|can you tell me|I wonder|quick question|next question|excuse me),

topics:
  doubles:
    answer: That makes {double}.
    keywords: "{double}"
    weight: 0.7
    ask:
      - what is double {number}?
      - (what's|what is|how much is) (double|twice|the double of) {number}?
      - "[can you|please] double [the number] {number} [for me]."
      - (what's|what is) {number} doubled?
      - (do you know|tell me) what (double|twice) {number} is?
      - what do (you|I) get (if|when) (you|I) double {number}?
    dev:
      - what would twice {number} be?
      - help me figure out double {number}.
    test:
      - which number is double {number}?
      - I'd love to know the double of {number}.
    rows:
      - {number: one, double: two}
      - {number: two, double: four}
      - {number: three, double: six}
      - {number: four, double: eight}
      - {number: five, double: ten}

  halves:
    answer: That makes {half}.
    keywords: "{half}"
    weight: 0.7
    ask:
      - what is half of {number}?
      - (what's|what is|how much is) [a|one] half of [the number] {number}?
      - (tell me|give me|work out|do you know) half of {number}[, please].
      - "[can you|please] (cut|split|divide) {number} in half."
      - half of {number} [is what|makes what]?
    dev:
      - what would half of {number} be?
      - I got stuck on half of {number}.
    test:
      - which number is half of {number}?
      - I'd love to know what half of {number} comes to.
    rows:
      - {number: two, half: one}
      - {number: four, half: two}
      - {number: six, half: three}
      - {number: eight, half: four}
      - {number: ten, half: five}

  bigger number:
    answer: The bigger one is {bigger}.
    keywords: "{bigger}"
    weight: 0.3
    ask:
      - which is bigger, {a} or {b}?
      - (which|what) [number] is (bigger|larger|greater|higher), {a} or {b}?
      - is {a} or {b} (bigger|larger|greater|the bigger number)?
      - (tell me|pick|name|what's) the (bigger|larger|greater) of {a} and {b}.
      - (of|between) {a} and {b}, which is (bigger|larger|higher)?
    dev:
      - which would be larger, {a} or {b}?
      - we keep arguing whether {a} or {b} is larger.
    test:
      - I'd love to know if {a} or {b} is bigger.
      - choose the larger number, {a} or {b}.
    rows:
      - {a: one, b: two, bigger: two}
      - {a: one, b: three, bigger: three}
      - {a: one, b: four, bigger: four}
      - {a: one, b: five, bigger: five}
      - {a: two, b: one, bigger: two}
      - {a: two, b: three, bigger: three}
      - {a: two, b: four, bigger: four}
      - {a: two, b: five, bigger: five}
      - {a: three, b: one, bigger: three}
      - {a: three, b: two, bigger: three}
      - {a: three, b: four, bigger: four}
      - {a: three, b: five, bigger: five}
      - {a: four, b: one, bigger: four}
      - {a: four, b: two, bigger: four}
      - {a: four, b: three, bigger: four}
      - {a: four, b: five, bigger: five}
      - {a: five, b: one, bigger: five}
      - {a: five, b: two, bigger: five}
      - {a: five, b: three, bigger: five}
      - {a: five, b: four, bigger: five}

  shapes:
    answer: It has {sides} sides.
    keywords: "{sides}"
    weight: 0.7
    ask:
      - how many sides does {shape} have?
      - how many (sides|edges) (has {shape} got|are there on {shape}|are in {shape})?
      - "{shape} has how many sides?"
      - (tell me|count|what's|give me) the (sides|number of sides) (of|on) {shape}.
      - (do you know|can you tell me) how many sides {shape} has?
    dev:
      - how many sides would {shape} have?
      - I always forget how many sides {shape} has.
    test:
      - I'd love to know how many sides there are to {shape}.
      - how many sides do you draw for {shape}?
    rows:
      - {shape: a triangle, sides: three}
      - {shape: a square, sides: four}
      - {shape: a rectangle, sides: four}
      - {shape: a pentagon, sides: five}
      - {shape: a hexagon, sides: six}
      - {shape: an octagon, sides: eight}

  whose sound:
    answer: The {animal} says {sound}.
    keywords: "{animal}"
    weight: 0.7
    ask:
      - which animal says {sound}?
      - (which|what) (animal|creature) (says|goes|makes the sound) {sound}?
      - who (says|goes) {sound}?
      - (name|tell me|what's) (the|an) animal that (says|goes) {sound}.
      - (do you know|can you tell me) (which|what) animal (says|goes) {sound}?
    dev:
      - which animal would say {sound}?
      - guess which animal normally says {sound}.
    test:
      - I'd love to know who it is that says {sound}.
      - what kind of animal goes {sound} all day?
    rows:
      - {sound: moo, animal: cow}
      - {sound: woof, animal: dog}
      - {sound: meow, animal: cat}
      - {sound: quack, animal: duck}
      - {sound: roar, animal: lion}
      - {sound: buzz, animal: bee}
      - {sound: hiss, animal: snake}
      - {sound: squeak, animal: mouse}

  jobs:
    answer: That's a {job}.
    keywords: "{job}"
    weight: 0.7
    ask:
      - who {work}?
      - what do (you|we) call (someone|a person) who {work}?
      - (which|what) (person|worker|kind of person) {work}?
      - (do you know|can you tell me|tell me) who {work}?
      - (someone|a person) who {work} is [called] what?
    dev:
      - name the person who {work}.
      - I never learned who normally {work}.
    test:
      - I'd love to know who it is that {work}.
      - what is the word for somebody who {work}?
    rows:
      - {work: teaches (children|at school), job: teacher}
      - {work: flies (a plane|planes), job: pilot}
      - {work: grows (crops|our crops), job: farmer}
      - {work: (fixes|checks) teeth, job: dentist}
      - {work: (puts out|fights) fires, job: firefighter}
      - {work: cooks in a restaurant, job: chef}
      - {work: (fixes|repairs) cars, job: mechanic}

  plurals:
    answer: The plural is {plural}.
    keywords: "{plural}"
    weight: 0.7
    ask:
      - what is the plural of {word}?
      - (what's|what is) the plural [form] (of|for) [the word] {word}?
      - (tell me|give me|say|do you know) the plural of {word}[, please].
      - how do you say {word} in the plural?
      - "[the] plural of {word} [is what]?"
    dev:
      - what would the plural of {word} be?
      - help me find the correct plural of {word}.
    test:
      - I'd love to know the plural for {word}.
      - which word is the plural of {word}?
    rows:
      - {word: mouse, plural: mice}
      - {word: child, plural: children}
      - {word: foot, plural: feet}
      - {word: tooth, plural: teeth}
      - {word: goose, plural: geese}
      - {word: person, plural: people}

  rooms:
    answer: In the {room}.
    keywords: "{room}"
    weight: 0.7
    ask:
      - in which room do we {activity}?
      - (which|what) room do (we|you|I|people) {activity} in?
      - (in what room|where in the house|where at home) do (we|you|people) {activity}?
      - (name|what's|tell me) the room where (we|you) {activity}.
      - (which|what) room do (I|you) (use|go to) to {activity}?
    dev:
      - in which room would I {activity}?
      - in which room ought a person to {activity}?
    test:
      - I'd love to know which room people {activity} in.
      - what is the best room to {activity}?
    rows:
      - {activity: cook, room: kitchen}
      - {activity: sleep, room: bedroom}
      - {activity: "[take a] shower", room: bathroom}
      - {activity: (keep|park) the car, room: garage}
      - {activity: (work|study), room: office}

  tastes:
    answer: It tastes {taste}.
    keywords: "{taste}"
    weight: 0.7
    ask:
      - how does {food} taste?
      - what does {food} taste (like|of)?
      - (what's|what is|tell me|describe) the (taste|flavour) of {food}?
      - (do you know|can you tell me) (how {food} tastes|what {food} tastes like)?
      - (what|which) (taste|flavour) does {food} have?
    dev:
      - how would {food} taste?
      - explain how {food} normally tastes.
    test:
      - I'd love to know the way {food} tastes.
      - what kind of taste has {food} got?
    rows:
      - {food: a lemon, taste: sour}
      - {food: sugar, taste: sweet}
      - {food: a chili, taste: spicy}
      - {food: a pretzel, taste: salty}

  materials:
    answer: It's made of {material}.
    keywords: "{material}"
    weight: 0.7
    ask:
      - what is {thing} made of?
      - (what's|what is) {thing} [usually] made (of|from|out of)?
      - (what|which) material is {thing} [made of]?
      - what do (you|we|people) (make {thing} from|use to make {thing})?
      - (do you know|can you tell me|tell me) what {thing} is made of?
    dev:
      - what would {thing} be made of?
      - I never learned what {thing} is really made of.
    test:
      - I'd love to know the material of {thing}.
      - from what is {thing} made?
    rows:
      - {thing: a window, material: glass}
      - {thing: a book, material: paper}
      - {thing: a tyre, material: rubber}
      - {thing: a sweater, material: wool}
      - {thing: a coin, material: metal}
      - {thing: a candle, material: wax}

  mixing colours:
    answer: You get {mixed}.
    keywords: "{mixed}"
    weight: 0.7
    ask:
      - what do {a} and {b} make?
      - what [colour] do (you|I|we) get (if|when) (you|I|we) mix ({a} (and|with) {b}|{b} (and|with) {a})?
      - what [colour] do ({a} and {b}|{b} and {a}) make [together]?
      - (what's|what is) ({a} (mixed with|plus) {b}|{b} (mixed with|plus) {a})?
      - "[can you|please] mix ({a} and {b}|{b} and {a}) [for me]."
    dev:
      - what would {b} and {a} make?
      - guess what happens if we mix {a} and {b}.
    test:
      - I'd love to know what comes from mixing {a} and {b}.
      - if I mix {b} with {a}, what will I see?
    rows:
      - {a: red, b: yellow, mixed: orange}
      - {a: blue, b: yellow, mixed: green}
      - {a: red, b: blue, mixed: purple}
      - {a: red, b: white, mixed: pink}
      - {a: black, b: white, mixed: gray}

  farm gifts:
    answer: It comes from the {animal}.
    keywords: "{animal}"
    weight: 0.7
    ask:
      - which animal gives us {gift}?
      - (which|what) animal (gives|gives us|makes) {gift}?
      - (where|which animal|what animal) do (we|you) get {gift} from?
      - (who gives us|name an animal that gives) {gift}?
      - (do you know|tell me) where we get {gift} [from]?
    dev:
      - which animal would give me {gift}?
      - guess which animal provides {gift}.
    test:
      - I'd love to know which animal we get {gift} from.
      - from what animal do people get {gift}?
    rows:
      - {gift: milk, animal: cow}
      - {gift: eggs, animal: chicken}
      - {gift: honey, animal: bee}
      - {gift: wool, animal: sheep}

pairs:
  word order:
    weight: 0.5
    sides:
      - ask:
          - the {a} chases the {b}, who is chasing?
          - (the|a) {a} (chases|is chasing|runs after) (the|a) {b}, [so] (who|which one) (is chasing|chases|is behind)?
          - (if|when) (the|a) {a} (chases|is chasing) (the|a) {b}, who (is chasing|does the chasing)?
          - who is chasing (if|when) the {a} (chases|runs after) the {b}?
        dev: ["say the {a} chases the {b}, who would be chasing?"]
        test: ["suppose the {a} chases the {b}, which of them is chasing?"]
        answer: The {a} is chasing.
        keywords: "{a}"
      - ask:
          - the {b} chases the {a}, who is chasing?
          - (the|a) {b} (chases|is chasing|runs after) (the|a) {a}, [so] (who|which one) (is chasing|chases|is behind)?
          - (if|when) (the|a) {b} (chases|is chasing) (the|a) {a}, who (is chasing|does the chasing)?
          - who is chasing (if|when) the {b} (chases|runs after) the {a}?
        dev: ["say the {b} chases the {a}, who would be chasing?"]
        test: ["suppose the {b} chases the {a}, which of them is chasing?"]
        answer: The {b} is chasing.
        keywords: "{b}"
    rows:
      - {a: dog, b: cat}
      - {a: dog, b: mouse}
      - {a: dog, b: lion}
      - {a: dog, b: sheep}
      - {a: cat, b: mouse}
      - {a: cat, b: lion}
      - {a: cat, b: sheep}
      - {a: mouse, b: lion}
      - {a: mouse, b: sheep}
      - {a: lion, b: sheep}

  negation:
    weight: 0.7
    sides:
      - ask:
          - I want {thing}.
          - "[yes,] I [really|do] (want|would like) {thing}[, please| now]."
          - (I'd like|I want to have|can I have|give me) {thing}[, please].
        dev: ["today I want {thing}."]
        test: ["I think I want {thing} after all.", "you know, I would like {thing} today."]
        answer: Enjoy your {name}.
        keywords: enjoy {name}
      - ask:
          - I don't want {thing}.
          - "[no,] I [really] (don't want|do not want|would not like) {thing}[, thanks| now]."
          - (I wouldn't like|I don't want to have|don't give me) {thing}[, please].
        dev: ["today I don't want {thing}."]
        test: ["I think I don't want {thing} after all.", "you know, I would not like {thing} today."]
        answer: Then I will keep the {name}.
        keywords: keep {name}
    rows:
      - {thing: an apple, name: apple}
      - {thing: "[some] milk", name: milk}
      - {thing: a cookie, name: cookie}
      - {thing: a banana, name: banana}
      - {thing: "[some] juice", name: juice}
      - {thing: a sandwich, name: sandwich}

facts:
  favourite colour:
    weight: 0.5
    between: 7
    tell:
      ask:
        - my favourite colour is {colour}.
        - "[please] remember [that] my favourite [colour] is {colour}."
        - "{colour} is my favourite [colour]."
        - I (like|love) [the colour] {colour} [the] (best|most).
      dev: ["the colour I like most is {colour}."]
      test: ["you should know that my favourite colour is {colour}.", "of all the colours, I like {colour} best."]
      answer: I will remember that.
    recall:
      ask:
        - what is my favourite colour?
        - (what's|what was|which is) my favourite [colour] [again]?
        - (what|which) colour do I (like|love) [the] (best|most)?
        - (do you remember|do you know|tell me|remind me of) my favourite colour?
      dev: ["what did I say my favourite colour was?"]
      test: ["can you recall my favourite colour?", "tell me again which colour I like best."]
      answer: You like {colour}.
      keywords: "{colour}"
    slots:
      colour: [red, blue, green, yellow, purple, orange, pink, black]

outside_weight: 6
outside:
  ask:
    - (yesterday|last night|on Sunday) (we|my parents|the children) (cooked|cleaned|painted|visited) (something|the garden|an old church|their friends).
    - (I|she|he) (lost|forgot|ordered|need to replace) (my|a new|the) (card|wallet|ticket|charger|umbrella|address).
    - (nobody|everybody|the manager|this company) (believes|understands|promised|explained) (the rules|anything|that story|our problem).
    - (how much does|where can I buy|who sells) (a banana|a guitar|chocolate|a ladder|honey|a candle) [cost|nearby]?
    - (is|was) (the snow|your dog|that spider|the grass|this knife) (dangerous|expensive|real|friendly|heavy)?
    - (my name is|this is|I'm calling about|I would like to speak to) (Robert|Jennifer|the account|your supervisor|an appointment).
    - (what|which) (planet|river|country|team|song|program) (is the largest|won|should I choose|did you mean)?
    - (there is|there was|we had|it looks like) (a terrible storm|nothing left|plenty of time|some kind of mistake|a long delay).
  dev:
    - (our|his) (train|landlord|laptop) (arrived late|never answers|stopped working) again.
    - what colour is (a submarine|your bicycle|envy)?
    - what is the opposite of (narrow|honest|boring)?
    - what (sound|noise) does (a walrus|a parrot|a bicycle|a beetle) make?
    - what is a baby (walrus|parrot|beetle|buffalo) called?
    - what is (fourteen|sixty|eighty) plus (three|seventeen|nine)?
    - (where does a walrus live|what is a shovel for|what is a curtain made of|how does ginger taste)?
    - (do|should|might) (nurses|pilots|farmers) (pay taxes|get holidays|carry passports)?
    - (switch off|please cancel|kindly repeat) (the radio|my booking|the last message).
  # Half are near misses: the script's own wordings, about things that it never mentions.
  test:
    - what (sound|noise) does (an otter|a dolphin|a hedgehog|a squirrel|a trumpet) make?
    - what is a baby (otter|dolphin|hedgehog|squirrel|llama) called?
    - what colour is (a pumpkin|your suitcase|an emerald|the carpet|a cucumber)?
    - what is the opposite of (shallow|famous|careful|empty|lazy)?
    - what is (sixteen|seventy|nineteen) plus (four|eighteen|ninety)?
    - (where does an octopus live|what is a hammer for|what is a mattress made of|what is the plural of cactus)?
    - (could you|will you) (renew my subscription|water the tulips|forward that invoice|lower the blinds)?
    - (the orchestra|my cousin|their lawyer) (rehearsed all evening|sold the cottage|disagreed completely).
    - (who directed|when did they release|have you watched) (that thriller|the documentary|any cartoons)?
    - (how often|at what age|since when) (do volcanoes erupt|can people vote|has fuel been rationed)?
    - (apparently|unfortunately|to be honest), (the ferry was cancelled|I overslept|nobody signed the petition).
    - (explain|summarise|look up) (photosynthesis|the election results|how vaccines work).
