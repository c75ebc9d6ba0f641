# The English third of `siba-small`. Model-written. `dev` and `test` templates are held out whole.
language: en
openers:
  - (hello|listen|excuse me|please tell me|okay|my friend),

topics:
  weather:
    answer: It will rain today.
    ask:
      - (how is|what is|what's) the weather [like] (today|tomorrow|outside|in Delhi|in the village)?
      - will it (rain|be hot|be cold|be windy|be sunny) (today|tonight|tomorrow|this week)?
      - (should I|do we need to|must she) (take|carry|buy) (an umbrella|a coat|a blanket)?
    dev: ["is the sky (cloudy|clear|dark) (now|this morning|over there)?"]
    test:
      - (are there|do you see) any (clouds|storms) (coming|nearby|about)?
      - how (warm|cool|wet) does it get (at night|in summer|in the evening)?
  price:
    answer: That costs ten rupees.
    ask:
      - how much (is|does it cost for) (this|that|one) (book|shirt|pen|ticket|mango|chair)?
      - (what is|tell me) the price of (rice|milk|sugar|oil|onions|these flowers)?
      - (can I|could we|may he) (get|have) (this|it|both) (cheaper|for less|at a discount)?
    dev: ["how much money (should I|do we) (give|pay)?"]
    test:
      - (is|was) (this bag|that watch|the fruit) (very|too) expensive?
      - what do (I|we|they) owe (you|the driver|the shop)?
  way:
    answer: Go straight down this road.
    ask:
      - where is the [nearest] (station|market|hospital|school|bank|temple|post office)?
      - how (do I|can we|does one) (get to|reach|find) the (city|river|airport|hotel|library)?
      - which (road|street|bus) goes to (your house|the park|the village|the college)?
    dev: ["is the (shop|office|bridge) (far|close) from here?"]
    test:
      - (I am|we are) (looking|searching) for (a pharmacy|the museum|the beach).
      - (should I|do we) turn (left|right) (here|after the bridge|at the corner)?
  time:
    answer: At five in the evening.
    ask:
      - when (does|will) the (train|bus|doctor|teacher|plane) (come|leave|arrive)?
      - (what time|when) does the (shop|film|class|game|meeting) (start|open|end)?
      - when (will|can) (you|we|your brother|my mother) (meet me|come home|go there)?
    dev: ["at what time (should I|shall we) (wake up|set off|call)?"]
    test:
      - how long until (the wedding|the concert|the festival) (begins|is over)?
      - (I forgot|nobody knows) when the (boat|guest|parcel) is due.
  food:
    answer: We have rice and lentils.
    ask:
      - what (is there|do you have|did you cook) for (lunch|dinner|breakfast|the children)?
      - (I am|we are|my son is|everyone is) (very|really|a little) hungry.
      - (can I|may we) have some (bread|water|tea|fruit|vegetables|sweets)?
    dev: ["what (shall we|will you) eat (today|tonight)?"]
    test:
      - is (anything|something) (hot|fresh|tasty) (ready|left) in the kitchen?
      - (bring|serve) (me|us|them) (a meal|a snack) (quickly|now).
  greeting:
    answer: I am fine, thank you.
    ask:
      - how (are you|have you been|are you doing|do you feel) [today|these days|now]?
      - is (everything|your health|your family|your work) (all right|fine|going well)?
      - good (morning|evening|afternoon), (how is life|what is new|how are things)?
    dev: ["how (was|is) your (day|week|trip)?"]
    test:
      - (I hope|we trust) that you are (keeping well|happy|not tired).
      - did you (sleep|rest) (well|enough) (last night|yesterday)?
