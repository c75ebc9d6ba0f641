# A coffee order, repeated back. Model-written, from the grammar and slot values of the Picovoice
# Speech-to-Intent Benchmark (Apache-2.0), and from none of its recordings.
language: en
decline: Sorry, I only take coffee orders.

openers:
  - (hi|hello|hey|okay|um|good morning),

# Wordings that every topic shares. `{...}` is a slot, `(a|b)` a choice and `[a]` optional.
phrases:
  request: >-
    please make me one|(can|could|may) I (get|have) (a|an)|(make|get|give) me (a|an)|brew [me]
    (a|an)|(I want|I'd like|I would like|I'll have) (a|an)
  new_request: (let me have|I could use|please prepare) a
  order: >-
    ({size} {roast} {shots}|{size} {shots} {roast}|{roast} {size} {shots}|{roast} {shots}
    {size}|{shots} {size} {roast}|{shots} {roast} {size}) {drink}
  milk: "{milk_amount} {milk_kind}"
  sugar: "{sugar_amount} {sugar_kind}"

topics:
  a drink: &order
    sample: 500
    weight: 0.02
    wait: 0.7 # an order can always go on
    slots: &drink
      size: ["", small, medium, large, eight ounce, twelve ounce, sixteen ounce, twenty ounce]
      roast: ["", light roast, medium roast, dark roast]
      shots: ["", single shot, double shot, triple shot]
      drink:
        [americano, cappuccino, coffee, drip coffee, espresso, house coffee, iced coffee,
         iced mocha, latte, mocha]
    ask: ["{request} {order}."]
    test: ["{new_request} {order}."]
    # A list of pieces: each is voiced once, and empty ones are left out.
    answer: ["Okay,", "{size},", "{roast},", "{shots},", "{drink}."]
    keywords: "{size} {roast} {shots} {drink}"

  with milk:
    <<: *order
    sample: 800
    slots:
      <<: *drink
      milk_amount: &amounts ["", some, a bit of, a little bit of, a lot of, lots of]
      milk_kind: &milks [milk, whole milk, skim milk, soy milk, almond milk, cream]
    ask: ["{request} {order} with {milk}."]
    test: ["{new_request} {order} with {milk}."]
    answer: ["Okay,", "{size},", "{roast},", "{shots},", "{drink}.", "With {milk_amount}", "{milk_kind}."]
    keywords: "{size} {roast} {shots} {drink} {milk}"

  with sugar:
    <<: *order
    sample: 600
    slots:
      <<: *drink
      sugar_amount: *amounts
      sugar_kind: &sugars [sugar, brown sugar, sweetener]
    ask: ["{request} {order} with {sugar}."]
    test: ["{new_request} {order} with {sugar}."]
    answer: ["Okay,", "{size},", "{roast},", "{shots},", "{drink}.", "With {sugar_amount}", "{sugar_kind}."]
    keywords: "{size} {roast} {shots} {drink} {sugar}"

  with both:
    <<: *order
    sample: 1100
    slots:
      <<: *drink
      milk_amount: *amounts
      milk_kind: *milks
      sugar_amount: *amounts
      sugar_kind: *sugars
    ask: ["{request} {order} with ({milk} and {sugar}|{sugar} and {milk})."]
    test: ["{new_request} {order} with ({milk} and {sugar}|{sugar} and {milk})."]
    answer:
      ["Okay,", "{size},", "{roast},", "{shots},", "{drink}.", "With {milk_amount}", "{milk_kind}.",
       "And {sugar_amount}", "{sugar_kind}."]
    keywords: "{size} {roast} {shots} {drink} {milk} {sugar}"

outside_weight: 5
outside:
  ask:
    - (can I get|make me|I'd like|give me) a [large|small] (sandwich|lemonade|pizza|green tea|receipt|taxi|smoothie|muffin).
    - (what time is it|where are the toilets|how much is that|do you take cards|is this seat free)?
    - (my brother|the manager|nobody) (went to the station|is running late|told me about this place).
  test:
    - (can I have|get me) a (bagel|milkshake|newspaper|hot chocolate).
    - (when do you close|what is the password|who left this umbrella)?
