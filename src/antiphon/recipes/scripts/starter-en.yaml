# The starter's first English topics. Model-written: a language model wrote every question and answer.
# `ask` templates are trained on; `dev` and `test` templates are held out whole.
language: en
decline: Sorry, I don't know that one.

openers:
  - (hey|hi|okay|so|well|now|alright|um|uh|and|right|oh)[,]
  - (please|hey|now|okay, now) tell me[,]
  - (can|could|would|will) you [please] tell me[,]
  - (do you know|any idea|I wonder|I was wondering|I'd like to know|I want to know|remind me)[,]
  - (quick question|one more|next question|another one|here's one|let's see|excuse me|by the way),
  - (my (son|daughter|friend|teacher) (asks|wants to know)|I forget|I can't remember|just curious),

topics:
  animal sounds:
    answer: The {animal} says {sound}.
    keywords: "{sound}"
    ask:
      - what does (a|the) {animal} say?
      - what (sound|noise) does (a|the) {animal} make?
      - (what|which) [kind of|sort of] (sound|noise|sounds|noises) do {animals} [usually] make?
      - what do {animals} (say|sound like)?
      - how does (a|the) {animal} (go|sound|talk|speak)?
      - what does (a|the|my) {animal} sound like?
      - (what's|what is|tell me|give me|say) the (sound|noise|call|cry) of (a|the) {animal}?
      - (do you know|can you tell me|tell me|I wonder) what (a|the) {animal} (says|sounds like)[, please].
      - (do you know|can you tell me|tell me) (what|which|the) (sound|noise) (a|the) {animal} makes?
      - "[can you] (make|do) (a|the) {animal} (sound|noise) [for me]."
      - (a|the) {animal} (says|goes|makes) what [sound|noise]?
      - "[can you|please] (sound|talk|speak|go) like a {animal}."
      - (what|which) (sound|noise) (would|will|do) (I|you|we) hear from a {animal}?
      - when a {animal} (talks|speaks|calls|makes a noise), (what does it say|how does it sound)?
    dev:
      - what is the noise that a {animal} makes?
      - how do {animals} sound?
      - on a farm, which noise ought a {animal} to make?
      - somebody asked me about the sound of {animals}.
    test:
      - which sound comes from a {animal}?
      - I'd love to hear what {animals} say.
      - what would a {animal} say to me?
    rows:
      - {animal: cow, animals: cows, sound: moo}
      - {animal: dog, animals: dogs, sound: woof}
      - {animal: cat, animals: cats, sound: meow}
      - {animal: duck, animals: ducks, sound: quack}
      - {animal: sheep, animals: sheep, sound: baa}
      - {animal: pig, animals: pigs, sound: oink, answer: "Oink oink, says the pig."}
      - {animal: horse, animals: horses, sound: neigh, answer: A horse will neigh.}
      - {animal: lion, animals: lions, sound: roar}
      - {animal: bee, animals: bees, sound: buzz}
      - {animal: snake, animals: snakes, sound: hiss}
      - {animal: mouse, animals: mice, sound: squeak}
    unknown:
      - animal: giraffe|zebra|rabbit|turtle|camel|penguin|tractor|fox|whale|monkey|train|piano
        animals: giraffes|zebras|rabbits|turtles|camels|penguins|foxes|whales|monkeys|trains

  baby animals:
    answer: It's called a {baby}.
    keywords: "{baby}"
    ask:
      - what is a baby {animal} called?
      - what do (you|we|people) call a (baby|young|little|newborn) {animal}?
      - (what's|what is) a (baby|young|little) {animal} [called|named|known as]?
      - (what's|what is|tell me|give me) the (name|word) (of|for) a (baby|young) {animal}?
      - what are (baby|young) {animals} (called|named)?
      - (what's|what is) (a|the) {animal}'s (baby|child|young) [called]?
      - (what's|what is|who is|name) the (baby|young|child) of (a|the) {animal}?
      - (do you know|can you tell me|tell me|I wonder) what a (baby|young) {animal} is [called]?
      - a (baby|young) {animal} is (called|known as) what?
      - what do (you|we) call (a {animal}'s (baby|young)|baby {animals}|the baby of a {animal})?
      - (name|how do you call|how do you say) a (baby|young) {animal}.
      - (if|when) a {animal} has a baby, (what is it called|what do we call it)?
    dev:
      - which word means a baby {animal}?
      - what are the babies of {animals} called?
      - I never learned what a baby {animal} is called.
      - how should one refer to a young {animal}?
    test:
      - what name do we give to a baby {animal}?
      - I'd love to know the word for a young {animal}.
      - is there a special name for baby {animals}?
    rows:
      - {animal: dog, animals: dogs, baby: puppy}
      - {animal: cat, animals: cats, baby: kitten}
      - {animal: cow, animals: cows, baby: calf}
      - {animal: sheep, animals: sheep, baby: lamb}
      - {animal: duck, animals: ducks, baby: duckling}
      - {animal: pig, animals: pigs, baby: piglet}
      - {animal: lion, animals: lions, baby: cub}
      - {animal: frog, animals: frogs, baby: tadpole}
    unknown:
      - animal: giraffe|zebra|rabbit|turtle|camel|penguin|kangaroo|whale|monkey|swan
        animals: giraffes|zebras|rabbits|turtles|camels|penguins|kangaroos|whales|monkeys

  animal homes:
    answer: It lives in {home}.
    keywords: "{key}"
    ask:
      - where does (a|the) {animal} live?
      - where do {animals} [usually] (live|stay|sleep)?
      - (what's|what is|where is) (a|the) {animal}'s (home|house) [called]?
      - (what's|what is|name|tell me) the (home|house) of (a|the) {animal}?
      - (what does a {animal}|what do {animals}) live in?
      - (do you know|can you tell me|tell me|I wonder) where (a {animal} lives|{animals} live)?
      - (a|the) {animal} lives (where|in what)?
      - what do (you|we) call (a {animal}'s (home|house)|the place where {animals} live)?
      - where (does a {animal} make its|do {animals} make their) home?
      - where (can|would|do) (I|you) find (a {animal}|{animals}) [living]?
      - (what|which) [kind of|sort of] (home|house) (does a {animal}|do {animals}) have?
    dev:
      - in what place does a {animal} live?
      - where is home for a {animal}?
      - whereabouts does a {animal} normally live?
      - we keep arguing about the home of a {animal}.
    test:
      - I'd love to know where the {animal} lives.
      - what kind of place do {animals} live in?
      - where would a {animal} be at home?
    rows:
      - {animal: bird, animals: birds, home: a nest, key: nest}
      - {animal: bee, animals: bees, home: a hive, key: hive}
      - {animal: fish, animals: fish, home: the water, key: water}
      - {animal: spider, animals: spiders, home: a web, key: web}
      - {animal: bear, animals: bears, home: a cave, key: cave}
      - {animal: horse, animals: horses, home: a stable, key: stable}
      - {animal: cow, animals: cows, home: a barn, key: barn}
    unknown:
      - animal: giraffe|zebra|turtle|camel|penguin|kangaroo|president|monkey|queen
        animals: giraffes|zebras|turtles|camels|penguins|kangaroos|monkeys|astronauts

  colours:
    answer: "{subject} is {colour}."
    keywords: "{colour}"
    ask:
      - what colour is {thing}?
      - (what|which) colour (is {thing}|{are} {things}) [usually|normally]?
      - (what's|what is) the colour of ({thing}|{things})?
      - (tell me|name|say|give me|do you know) the colour of ({thing}|{things})[, please].
      - (do you know|can you tell me|tell me|I wonder) (what|which) colour ({thing} is|{things} {are})?
      - ({thing} is|{things} {are}) (what|which) colour?
      - (what|which) colour does {thing} have?
      - (what|which) colour (would|should|do) (I|you) (paint|draw|use for) {thing}?
      - (if|when) (I|you) look at {thing}, what colour (is it|do you see)?
      - (the colour of {thing} is what|colour of {thing})?
    dev:
      - what colour would {thing} be?
      - how would you describe the colour of {thing}?
      - I can never decide what colour {thing} is.
      - in real life, what colour has {thing} got?
    test:
      - I'd love to know what colour {thing} has.
      - which colour do you see on {thing}?
      - what is the usual colour for {thing}?
    rows:
      - {thing: "[the] sky", things: the sky, are: is, subject: The sky, colour: blue}
      - {thing: "[the] grass", things: grass, are: is, subject: Grass, colour: green}
      - {thing: "(a|the|a ripe) banana", things: bananas, are: are, subject: A banana, colour: yellow}
      - {thing: "[the] snow", things: snow, are: is, subject: Snow, colour: white}
      - {thing: "(a|the) strawberry", things: strawberries, are: are, subject: A strawberry, colour: red}
      - {thing: "(a|the) carrot", things: carrots, are: are, subject: A carrot, colour: orange}
      - {thing: chocolate, things: chocolate, are: is, subject: Chocolate, colour: brown}
      - {thing: "(a|the) flamingo", things: flamingos, are: are, subject: A flamingo, colour: pink}
      - {thing: "(an|the) elephant", things: elephants, are: are, subject: An elephant, colour: gray}
    unknown:
      - thing: (my|your|the) (car|shirt|door|hair|house|phone|flag|kitchen|jacket)|Jupiter
        things: (my|your|the) (shoes|socks|curtains|walls|flowers|buses)
        are: are

  opposites:
    answer: The opposite is {opposite}.
    keywords: "{opposite}"
    ask:
      - what is the opposite of {word}?
      - (what's|what is) [the] opposite (of|to) [the word] {word}?
      - (tell me|give me|say|name|do you know|can you tell me|I need) the opposite of {word}[, please].
      - "[the] opposite of {word} [is what]?"
      - (what|which) word (is|means) the opposite of {word}?
      - (do you know|can you tell me|tell me|I wonder) what the opposite of {word} is?
      - "{word} is the opposite of what?"
      - (what's|what is) (the reverse of|the contrary of|an antonym for|the antonym of) {word}?
      - if (it's|something is) not {word}, [then] what is it?
      - (if I say|take the word) {word}, (what's|what is) (the|its) opposite?
    dev:
      - what would be the opposite of {word}?
      - can you think of a word opposite to {word}?
      - help me find the exact opposite of {word}.
      - my homework wants the opposite of {word}.
    test:
      - I'd love to know the opposite of {word}.
      - what's the opposite word for {word}?
      - how do you say the opposite of {word}?
    rows:
      - {word: hot, opposite: cold}
      - {word: big, opposite: small}
      - {word: up, opposite: down}
      - {word: fast, opposite: slow}
      - {word: day, opposite: night}
      - {word: happy, opposite: sad}
      - {word: wet, opposite: dry}
      - {word: open, opposite: closed}
      - {word: cold, opposite: hot}
      - {word: small, opposite: big}
      - {word: slow, opposite: fast}
      - {word: loud, opposite: quiet}
    unknown:
      - word: brave|ancient|generous|north|simple|polite|victory|smooth|expensive|love|guilty

  body parts:
    answer: You use your {part}.
    keywords: "{part}"
    ask:
      - what do (we|you|I|people) {verb} with?
      - what do (we|you|I|people) (use|need) to {verb}?
      - (which|what) (body part|part of (the|your|my|our) body) do (we|you|I) {verb} with?
      - (which|what) (body part|part of (the|your|my) body) do (we|you|I) use (to {verb}|for {doing})?
      - (which|what) (body part|part of the body) is [used] for {doing}?
      - (what|which body part|which part of me) (helps|lets) (us|me|you) {verb}?
      - (do you know|can you tell me|tell me|I wonder) what (we|you|I) ({verb} with|use to {verb})?
      - (we|you|I) {verb} with [our|your] what?
      - how do (we|you|I|people) {verb}?
      - what do (we|you|I) (use|need) for {doing}?
    dev:
      - with what do we {verb}?
      - name the body part that we {verb} with.
      - through which organ do humans {verb}?
      - explain what a person must use to {verb}.
    test:
      - I'd love to know what people {verb} with.
      - which part do humans use to {verb}?
      - what is it that we use for {doing}?
    rows:
      - {verb: see, doing: seeing, part: eyes}
      - {verb: hear, doing: hearing, part: ears}
      - {verb: smell, doing: smelling, part: nose}
      - {verb: walk, doing: walking, part: legs}
      - {verb: taste, doing: tasting, part: tongue}
      - {verb: clap, doing: clapping, part: hands}
      - {verb: chew, doing: chewing, part: teeth}

  weather:
    answer: Take {gear}.
    keywords: "{key}"
    ask:
      - what do I need when it's {weather}?
      - what (should|do) (I|you|we) (take|wear|bring|need) (when|if) (it's|it is) {weather} [outside|today]?
      - what (should|do) (I|you|we) (take|wear|bring|need) on a {day} day?
      - (it's|it is) {weather} [outside|today], [so] what (should|do) I (take|wear|bring|need)?
      - what (is good|helps|do people use) (in|for) {day} weather?
      - (tell me|do you know) what to (take|wear|bring) (when it's {weather}|in {day} weather).
    dev:
      - what would you bring if the weather is {day}?
      - they said it might be {day}, what ought I to wear?
    test:
      - what shall I take with me in {day} weather?
      - if it is {weather}, what do people need?
    rows:
      - {weather: raining|rainy, day: rainy, gear: an umbrella, key: umbrella}
      - {weather: sunny, day: sunny, gear: your sunglasses, key: sunglasses}
      - {weather: snowing|snowy, day: snowy, gear: your gloves, key: gloves}
      - {weather: windy, day: windy, gear: a jacket, key: jacket}

  needs:
    answer: "{advice}."
    keywords: "{key}"
    ask:
      - what should I do when I'm {state}?
      - what (should|do|can) (I|you|we) (do|need) (when|if) (I'm|I am|you're|we are|I feel) {state}?
      - (I'm|I am|I feel) [so|very|really] {state}, [so] what (should I do|do I need|can I do)?
      - what (helps|do people do|is good) when (you're|they are|someone is) {state}?
      - what does a {state} (person|child) need?
      - (tell me|do you know) what to do (when|if) (I'm|you're|I get) {state}.
    dev:
      - what would you do if you were {state}?
      - lately I'm always {state}, what do you recommend?
    test:
      - what shall I do about being {state}?
      - when somebody is {state}, what do they need?
    rows:
      - {state: hungry, advice: Have some food, key: food}
      - {state: thirsty, advice: Have a drink, key: drink}
      - {state: tired|sleepy, advice: Get some sleep, key: sleep}
      - {state: dirty, advice: Take a bath, key: bath}
      - {state: sick, advice: See a doctor, key: doctor}

  feelings:
    answer: You feel {feeling}.
    keywords: "{feeling}"
    ask:
      - how do you feel when you {event}?
      - how (do|would|might) (I|you|we|people) feel (when|if|after) (you|we|they) {event}?
      - (what|which) (feeling|emotion) do (you|we) (get|have) when (you|we) {event}?
      - (when|if) (you|I|we) {event}, how (do you|does it|would I) feel?
      - (how does it feel|what is it like|what does it feel like) to {event}?
      - (tell me|do you know) how (you|people) feel when (you|they) {event}.
    dev:
      - what do children feel when they {event}?
      - imagine you {event}, how are you likely to feel?
    test:
      - how will I feel if I {event}?
      - name the feeling you have when you {event}.
    rows:
      - {event: get a (present|gift), feeling: happy}
      - {event: lose (a|your) toy, feeling: sad}
      - {event: meet a monster, feeling: scared}
      - {event: win a (race|prize), feeling: proud}
      - {event: have nothing to do, feeling: bored}

  categories:
    answer: That's a kind of {kind}.
    keywords: "{kind}"
    ask:
      - what kind of thing is {thing}?
      - what (kind|sort|type) of (thing|object) is {thing}?
      - (what|which) (group|category|family) (does {thing} belong to|is {thing} in)?
      - (what is|what's) {thing}?
      - "{thing} is a (kind|sort|type) of what?"
      - (do you know|can you tell me|tell me) what [kind of thing] {thing} is?
    dev:
      - to which group does {thing} belong?
      - under which category should I put {thing}?
    test:
      - what category would you put {thing} in?
      - what is {thing} a type of?
    rows:
      - {thing: an apple, kind: fruit}
      - {thing: a potato, kind: vegetable}
      - {thing: a rose, kind: flower}
      - {thing: a truck, kind: vehicle}
      - {thing: a guitar, kind: instrument}
      - {thing: a table, kind: furniture}
      - {thing: a beetle, kind: insect}
    unknown:
      - thing: a (mortgage|molecule|comet|sonnet|volcano|password|triangle|virus)|gravity|inflation

  uses of things:
    answer: It's for {use}.
    keywords: "{use}"
    ask:
      - what is {thing} for?
      - (what's|what is) {thing} (used|good) for?
      - what (do|can) (you|we|I|people) (do with {thing}|use {thing} for)?
      - why do (we|you|people) (need|use|have) {thing}?
      - (what's|what is) the (use|purpose|job) of {thing}?
      - (do you know|can you tell me|tell me) what {thing} is [used] for?
    dev:
      - what would I need {thing} for?
      - explain the main purpose of {thing}.
    test:
      - for what do people use {thing}?
      - what could I do with {thing}?
    rows:
      - {thing: a pencil, use: writing}
      - {thing: a knife, use: cutting}
      - {thing: a spoon, use: eating}
      - {thing: a broom, use: sweeping}
      - {thing: soap, use: washing}
      - {thing: an oven, use: baking}
      - {thing: a ladder, use: climbing}
    unknown:
      - thing: a (compass|wrench|router|passport|telescope|magnet|stapler|battery)

  places:
    answer: Go to the {place}.
    keywords: "{place}"
    ask:
      - where do we go to {activity}?
      - where (do|can|should) (I|you|we|people) [go to] {activity}?
      - (what|which) (place is|is the place) [best] to {activity}?
      - (I want|I'd like|I need) to {activity}, [so] where (do|should|can) I go?
      - (do you know|can you tell me|tell me) where (to|I can|people) {activity}?
      - (what's|what is|name) (the|a) place where (you|we|people) {activity}.
    dev:
      - where would someone {activity}?
      - whereabouts in town could I {activity}?
    test:
      - in which place can children {activity}?
      - where's a good spot to {activity}?
    rows:
      - {activity: borrow (books|a book), place: library}
      - {activity: "[take a] swim", place: pool}
      - {activity: buy bread, place: bakery}
      - {activity: catch a (plane|flight), place: airport}
      - {activity: watch a (movie|film), place: cinema}
      - {activity: build a sandcastle, place: beach}
    unknown:
      - activity: pay (taxes|a fine)|fix a (bike|laptop)|rent a (car|flat)|get a haircut|learn Spanish

  next number:
    answer: The next number is {next}.
    keywords: "{next}"
    weight: 1.2
    ask:
      - what comes after {number}?
      - (what|which) number (comes|is|goes) [right|just|next] after {number}?
      - (what's|what is) [the number|the next number|next] after {number}?
      - (what|which number|what number) follows {number}?
      - (tell me|give me|say|name|do you know) the [next] number [that comes] after [the number] {number}.
      - (do you know|can you tell me|tell me|I wonder) what [number] comes after {number}?
      - after {number}, (what comes next|what's next|comes what|which number is next)?
      - (what's|what is) one (more|higher|bigger) than {number}?
      - (when|if) (you|I|we) count, what (comes|do you say) after {number}?
      - "[the] (number|next number) (after|following) {number} [is what]?"
    dev:
      - what would come after {number}?
      - name the number that follows {number}.
      - I got stuck, what comes straight after {number}?
    test:
      - I'd love to know which number is after {number}.
      - what do we count after {number}?
      - which one comes straight after {number}?
    rows: &successors
      - {number: zero, next: one}
      - {number: one, next: two}
      - {number: two, next: three}
      - {number: three, next: four}
      - {number: four, next: five}
      - {number: five, next: six}
      - {number: six, next: seven}
      - {number: seven, next: eight}
      - {number: eight, next: nine}
      - {number: nine, next: ten}
      - {number: ten, next: eleven}
    unknown:
      - number: twenty|fifteen|thirty|a hundred|Monday|Friday|March|winter|lunch|a thousand

  previous number:
    answer: The number before is {previous}.
    keywords: "{previous}"
    weight: 1.2
    ask:
      - what comes before {number}?
      - (what|which) number (comes|is|goes) [right|just] before {number}?
      - (what's|what is) [the number|the previous number] before {number}?
      - (what|which number|what number) precedes {number}?
      - (tell me|give me|say|name|do you know) the number [that comes] before [the number] {number}.
      - (do you know|can you tell me|tell me|I wonder) what [number] comes before {number}?
      - before {number}, (what comes|comes what|which number is there)?
      - (what's|what is) one (less|lower|smaller) than {number}?
      - (when|if) (you|I|we) count, what (comes|do you say) before {number}?
      - "[the] number (before|previous to) {number} [is what]?"
    dev:
      - what would come before {number}?
      - name the number that is just before {number}.
      - going backwards, what sits before {number}?
    test:
      - I'd love to know which number is before {number}.
      - what do we count before {number}?
      - which one comes straight before {number}?
    rows:
      - {number: zero, previous: minus one}
      - {number: one, previous: zero}
      - {number: two, previous: one}
      - {number: three, previous: two}
      - {number: four, previous: three}
      - {number: five, previous: four}
      - {number: six, previous: five}
      - {number: seven, previous: six}
      - {number: eight, previous: seven}
      - {number: nine, previous: eight}
      - {number: ten, previous: nine}
    unknown:
      - number: twenty|fifteen|thirty|a hundred|Monday|Friday|March|winter|lunch|a thousand

  # One word has no other phrasing to hold out: real people's recordings test this topic.
  a number alone:
    answer: The next number is {next}.
    keywords: "{next}"
    weight: 2
    openers: no
    ask:
      - "{number}(.|.|?|!|,)"
    rows: *successors

  addition:
    answer: That makes {sum}.
    keywords: "{sum}"
    weight: 0.7
    ask:
      - what is {a} plus {b}?
      - (what's|what is|how much is|how many is) {a} (plus|and) {b}?
      - "{a} plus {b} [is what|equals what|makes what]?"
      - what (does|do) {a} (plus|and) {b} (make|equal|add up to|give)?
      - "[can you|please] add [up] {a} (and|to|plus) {b} [together|for me]."
      - (what's|what is|tell me|give me) the (sum|total) of {a} and {b}?
      - (do you know|can you tell me|tell me) what {a} (plus|and) {b} (is|makes)?
      - what do (you|I|we) get (when|if) (you|I|we) add {a} (and|to) {b}?
      - (calculate|work out|solve|tell me|what's the answer to) {a} plus {b}.
      - (what is|what's) {a} added to {b}?
    dev:
      - what would {a} plus {b} be?
      - how much do {a} and {b} make?
      - help me figure out {a} plus {b}.
    test:
      - I'd love to know the result of {a} plus {b}.
      - what number is {a} plus {b}?
      - could you add together {a} and {b}?
    rows:
      - {a: zero, b: zero, sum: zero}
      - {a: zero, b: one, sum: one}
      - {a: zero, b: two, sum: two}
      - {a: zero, b: three, sum: three}
      - {a: zero, b: four, sum: four}
      - {a: zero, b: five, sum: five}
      - {a: zero, b: six, sum: six}
      - {a: zero, b: seven, sum: seven}
      - {a: zero, b: eight, sum: eight}
      - {a: zero, b: nine, sum: nine}
      - {a: zero, b: ten, sum: ten}
      - {a: one, b: zero, sum: one}
      - {a: one, b: one, sum: two}
      - {a: one, b: two, sum: three}
      - {a: one, b: three, sum: four}
      - {a: one, b: four, sum: five}
      - {a: one, b: five, sum: six}
      - {a: one, b: six, sum: seven}
      - {a: one, b: seven, sum: eight}
      - {a: one, b: eight, sum: nine}
      - {a: one, b: nine, sum: ten}
      - {a: two, b: zero, sum: two}
      - {a: two, b: one, sum: three}
      - {a: two, b: two, sum: four}
      - {a: two, b: three, sum: five}
      - {a: two, b: four, sum: six}
      - {a: two, b: five, sum: seven}
      - {a: two, b: six, sum: eight}
      - {a: two, b: seven, sum: nine}
      - {a: two, b: eight, sum: ten}
      - {a: three, b: zero, sum: three}
      - {a: three, b: one, sum: four}
      - {a: three, b: two, sum: five}
      - {a: three, b: three, sum: six}
      - {a: three, b: four, sum: seven}
      - {a: three, b: five, sum: eight}
      - {a: three, b: six, sum: nine}
      - {a: three, b: seven, sum: ten}
      - {a: four, b: zero, sum: four}
      - {a: four, b: one, sum: five}
      - {a: four, b: two, sum: six}
      - {a: four, b: three, sum: seven}
      - {a: four, b: four, sum: eight}
      - {a: four, b: five, sum: nine}
      - {a: four, b: six, sum: ten}
      - {a: five, b: zero, sum: five}
      - {a: five, b: one, sum: six}
      - {a: five, b: two, sum: seven}
      - {a: five, b: three, sum: eight}
      - {a: five, b: four, sum: nine}
      - {a: five, b: five, sum: ten}
      - {a: six, b: zero, sum: six}
      - {a: six, b: one, sum: seven}
      - {a: six, b: two, sum: eight}
      - {a: six, b: three, sum: nine}
      - {a: six, b: four, sum: ten}
      - {a: seven, b: zero, sum: seven}
      - {a: seven, b: one, sum: eight}
      - {a: seven, b: two, sum: nine}
      - {a: seven, b: three, sum: ten}
      - {a: eight, b: zero, sum: eight}
      - {a: eight, b: one, sum: nine}
      - {a: eight, b: two, sum: ten}
      - {a: nine, b: zero, sum: nine}
      - {a: nine, b: one, sum: ten}
      - {a: ten, b: zero, sum: ten}
    unknown:
      - {a: twenty|fifteen|forty|a hundred|twelve, b: two|five|seven|thirty|eleven}
      - {a: three|six|nine|one|eight, b: twenty|fifty|thirteen|a thousand|twelve}

  greeting:
    answer: Hello! Ask me a question.
    keywords: hello
    openers: no
    ask:
      - hello [there](.|!|?)
      - (hi there|good morning|good afternoon|good evening|hello, how are you|how are you [today])(.|?)

  thanks:
    answer: You're welcome.
    keywords: welcome
    openers: no
    ask:
      - thank you [very much|so much](.|!)
      - (thanks [a lot]|great, thank you|okay, thanks|many thanks)(.|!)

outside_weight: 14
outside:
  - what (time|day|year|month) is it [in London|in Tokyo|right now|today]?
  - (what's|what is) the (capital|population|currency|language) of (France|Peru|Japan|Kenya|Canada|India)?
  - who (is|was) (the president|Napoleon|your favourite singer|the tallest man|Shakespeare|at the door)?
  - who (wrote|invented|painted|discovered|built) (Hamlet|the telephone|this picture|electricity|the pyramids)?
  - how (far away|old|heavy|deep|tall|long) is (the moon|the ocean|Mount Everest|that bridge|the universe)?
  - how do I (boil an egg|tie a tie|reset my password|get to the station|change a tyre|learn Italian)?
  - why (do birds migrate|is the sea salty|are you so slow|does ice float|did Rome fall|is my train late)?
  - when (is Christmas|does the shop close|did the war end|will dinner be ready|is my next meeting)?
  - where (are my keys|is Australia|did you grow up|is the nearest bank|have you been|was this made)?
  - "[please|can you] (play some music|set an alarm|turn off the lights|call my mother|order a pizza|sing a song)."
  - "[please|can you] tell me (a joke|a story|the news|about yourself|something interesting|the score)."
  - what (does|do) (a cow|a dog|a horse|a lion|cats|ducks|sheep|birds|spiders) (eat|weigh|dream about|cost)?
  - how (many legs does|long does|fast can) a (cow|dog|cat|pig|bee|fish) (have|run|grow)?
  - what is (two|three|six|eight|nine|ten) (times|minus|divided by) (two|three|four|five|seven)?
  - how do you (spell|translate|pronounce) (banana|necessary|Wednesday|carrot|rhythm|beautiful)?
  - (I|we|they|my brother|our neighbours) (went|drove|walked|moved) to (the market|Spain|a wedding|work) (yesterday|last week|in June).
  - (I think|she said|it seems|everyone knows) (the film was boring|prices are rising|he left early|this won't work).
  - (the|my|that) (printer|meeting|garden|kitchen|computer|report) (is broken|starts soon|looks lovely|was a mess|needs attention).
  - (do you like|have you tried|did you finish|are you interested in) (football|sushi|the homework|politics|painting|jazz)?
  - (is it|will it be) (safe|possible|expensive|legal|difficult) to (travel there|park here|cancel|bring guests)?
  - (I'd like to|I need to|let's) (check my balance|book a room|buy some shoes|talk about history|go shopping).
  - (computer|Tuesday|maybe|pineapple|whatever|Chicago|tomorrow|goodbye|mountain|really|nonsense|window)(.|?)
