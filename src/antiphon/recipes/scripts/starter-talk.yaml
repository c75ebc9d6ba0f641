# Everyday English to decline, so that the model has heard common words. Model-written.
outside_weight: 3
outside:
  - (he|she|they|we|somebody|everyone) (may|might|must|could|shall|cannot) (be|become|seem|stay|get) (ready|busy|late|sure|different|important|able|alone|better|early).
  - (I|you|they) (always|never|often|sometimes|already|still|really|actually|probably|also) (wanted|needed|asked|told|thought|found|heard|saw|knew|meant|liked|tried|used) (that|those|these|him|her|them|everything|it all).
  - (there|here) (were|are|have been|being|will be) (several|few|most|other|enough|any|no|such|both) (things|ways|places|problems|reasons|ideas|examples|facts|answers|questions|parts|kinds).
  - (let me|help me|I'm going to|I have to|I'd love to|try to|we ought to) (think|see|learn|understand|guess|choose|decide|begin|show|bring|put|keep|write|read|wait|ask|check|explain) (again|first|quickly|later|instead|anyway|properly|exactly|then).
  - (about|above|across|against|along|around|behind|during|into|near|over|through|under|until|without|towards) (the|this|each|every|another|their|his) (world|life|hand|week|story|point|case|end|moment|minute|side|city|line|man|woman|friend).
  - (because|although|while|since|unless|whether|but|however|perhaps|imagine|suppose|besides) (it|this|something|nothing) (happens|matters|works|looks good|sounds right|goes wrong|comes back|turns out|stays the same|is true).
  - (a|the) (good|new|old|great|long|real|whole|special|usual|correct|typical|proper|normal|common|main|certain|straight|nice) (result|term|name|idea|thing|spot|bit|lot|guess|example|choice|answer).
