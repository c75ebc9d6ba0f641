# Minimal pairs, and facts to recall. Model-written: a language model wrote every line.
language: en

pairs:
  word order:
    sides:
      - ask:
          - the {a} {verb} the {b}, [so] who (is|was) {role}?
          - if the {a} {verb} the {b}, (who|which one) is {role}?
        dev: ["when the {a} {verb} the {b}, who is {role}?"]
        test: ["suppose the {a} {verb} the {b}, which of them is {role}?"]
        answer: The {a} is {role}.
        keywords: "{a}"
      - ask:
          - the {b} {verb} the {a}, [so] who (is|was) {role}?
          - if the {b} {verb} the {a}, (who|which one) is {role}?
        dev: ["when the {b} {verb} the {a}, who is {role}?"]
        test: ["suppose the {b} {verb} the {a}, which of them is {role}?"]
        answer: The {b} is {role}.
        keywords: "{b}"
    rows:
      - {a: dog, b: cat, verb: chases, role: behind}
      - {a: fox, b: rabbit, verb: follows, role: behind}
      - {a: girl, b: boy, verb: beats, role: the winner}
      - {a: horse, b: cow, verb: outruns, role: the winner}
      - {a: teacher, b: doctor, verb: helps, role: the helper}
      - {a: monkey, b: tiger, verb: carries, role: stronger}

  negation:
    sides:
      - ask: ["I (want|would like) {thing}[, please].", "[yes,] I [really] do want {thing}."]
        dev: ["today I want {thing}."]
        test: ["I think I want {thing} now."]
        answer: Here is your {name}.
        keywords: here {name}
      - ask: ["I (don't want|would not like) {thing}[, thanks].", "[no,] I [really] do not want {thing}."]
        dev: ["today I don't want {thing}."]
        test: ["I think I don't want {thing} now."]
        answer: Okay, no {name} then.
        keywords: no {name}
    rows:
      - {thing: an apple, name: apple}
      - {thing: some milk, name: milk}
      - {thing: a cookie, name: cookie}
      - {thing: a blanket, name: blanket}
      - {thing: some water, name: water}
      - {thing: a ticket, name: ticket}

facts:
  favourite colour:
    tell:
      ask: ["my favourite colour is {colour}.", "(remember that|you know,) I like {colour} best."]
      dev: ["the colour I like most is {colour}."]
      answer: I will remember that.
    recall:
      ask: ["what is my favourite colour?", "which colour do I like best?"]
      dev: ["do you remember my favourite colour?"]
      test: ["tell me again which colour I like."]
      answer: You like {colour}.
      keywords: "{colour}"
    slots:
      colour: [red, blue, green, yellow, purple, orange, pink, black]
