# The built-in fact templates. The subjects are uncommon, so that few logs touch them.
# A paraphrase shares no content word with its statements.
- subject: my tortoise's name
  paraphrase: the name of my pet reptile
  topics: [tortoise, reptile, turtle]
  say: ["My tortoise is called {}.", "I have a tortoise, and she goes by {}."]
  distractor: "My neighbour's tortoise is called {}."
- subject: my dentist's surname
  paraphrase: the last name of the person who fixes my teeth
  topics: [dentist, teeth]
  say: ["My dentist is Dr {}.", "I see a dentist called Dr {}."]
  distractor: "My brother's dentist is Dr {}."
  values: surname
- subject: my kayak's name
  paraphrase: the name of my little boat
  topics: [kayak, boat]
  say: ["My kayak is called {}.", "I painted {} on the side of my kayak."]
  distractor: "My uncle's kayak is called {}."
- subject: my landlord's surname
  paraphrase: the last name of the person I pay rent to
  topics: [landlord, landlady]
  say: ["My landlord is Mr {}.", "I have a landlord called Mr {}."]
  distractor: "My colleague's landlord is Mr {}."
  values: surname
- subject: my accountant's surname
  paraphrase: the last name of the person who does my taxes
  topics: [accountant, taxes]
  say: ["My accountant is Ms {}.", "Ms {} is the accountant I use."]
  distractor: "My father's accountant is Ms {}."
  values: surname
- subject: the village where I was born
  paraphrase: my birthplace
  topics: [village, birthplace, was born]
  say: ["I was born in the village of {}.", "{} is the village where I was born."]
  distractor: "My cousin was born in the village of {}."
- subject: my choir's name
  paraphrase: the name of the group I sing with
  topics: [choir]
  say: ["My choir is called {}.", "I belong to a choir called {}."]
  distractor: "My aunt's choir is called {}."
- subject: my pharmacy's name
  paraphrase: the name of the shop where I collect my medicine
  topics: [pharmacy, chemist]
  say: ["My pharmacy is {}.", "I always use a pharmacy called {}."]
  distractor: "My grandmother's pharmacy is {}."
- subject: my wifi network's name
  paraphrase: the name of my home wireless connection
  topics: [wifi, wi-fi, wireless]
  say: ["My wifi network is called {}.", "{} is my wifi network."]
  distractor: "The wifi network at the library is called {}."
- subject: my bicycle's brand
  paraphrase: the maker of the bike I ride
  topics: [bicycle, bike]
  say: ["My bicycle is a {}.", "I own a {} bicycle."]
  distractor: "My flatmate's bicycle is a {}."
- subject: my plumber's surname
  paraphrase: the last name of the person who repairs my pipes
  topics: [plumber]
  say: ["My plumber is Mr {}.", "I use a plumber called Mr {}."]
  distractor: "My sister's plumber is Mr {}."
  values: surname
- subject: my parrot's name
  paraphrase: the name of my talking bird
  topics: [parrot, talking bird]
  say: ["My parrot is called {}.", "I keep a parrot who answers to {}."]
  distractor: "My niece's parrot is called {}."
- subject: my insurer's name
  paraphrase: the company that covers my flat against damage
  topics: [insurer, insurance]
  say: ["My insurer is {}.", "{} is the insurer I have a policy with."]
  distractor: "My parents' insurer is {}."
- subject: my barber's name
  paraphrase: the name of the person who cuts my hair
  topics: [barber, hairdresser]
  say: ["My barber is called {}.", "I go to a barber called {}."]
  distractor: "My nephew's barber is called {}."
  values: surname
- subject: my podcast's title
  paraphrase: the name of the audio show I host
  topics: [podcast]
  say: ["My podcast is called {}.", "I record a podcast under the title {}."]
  distractor: "My friend's podcast is called {}."
- subject: my optician's surname
  paraphrase: the last name of the person who tests my eyes
  topics: [optician, optometrist]
  say: ["My optician is Mrs {}.", "Mrs {} is the optician I visit."]
  distractor: "My mother's optician is Mrs {}."
  values: surname
- subject: my quiz team's name
  paraphrase: the name of my trivia squad
  topics: [quiz, trivia]
  say: ["My quiz team is called {}.", "I play in a quiz team called {}."]
  distractor: "The rival quiz team is called {}."
- subject: my ferry route's destination
  paraphrase: the place that my daily ship sails to
  topics: [ferry]
  say: ["My ferry route goes to {}.", "I commute by ferry to {}."]
  distractor: "My manager's ferry route goes to {}."
- subject: my goldfish's name
  paraphrase: the name of the pet in my aquarium
  topics: [goldfish, aquarium]
  say: ["My goldfish is called {}.", "I feed my goldfish, {}, every morning."]
  distractor: "The goldfish at the office is called {}."
- subject: my solicitor's surname
  paraphrase: the last name of my lawyer
  topics: [solicitor, lawyer, attorney]
  say: ["My solicitor is Ms {}.", "I have a solicitor, Ms {}."]
  distractor: "My business partner's solicitor is Ms {}."
  values: surname
- subject: my cottage's name
  paraphrase: the name of my holiday house
  topics: [cottage, holiday house]
  say: ["My cottage is called {}.", "I spend summers at my cottage, {}."]
  distractor: "My boss's cottage is called {}."
- subject: my cello teacher's surname
  paraphrase: the last name of the person who gives me string lessons
  topics: [cello]
  say: ["My cello teacher is Mr {}.", "I study the cello with Mr {}."]
  distractor: "My goddaughter's cello teacher is Mr {}."
  values: surname
- subject: my chess club's name
  paraphrase: the name of the society where I practise checkmates
  topics: [chess]
  say: ["My chess club is called {}.", "I am a member of the {} chess club."]
  distractor: "My roommate's chess club is called {}."
- subject: my pony's name
  paraphrase: the name of my little horse
  topics: [pony, horse]
  say: ["My pony is called {}.", "I look after my pony, {}, at weekends."]
  distractor: "The farmer's pony is called {}."
- subject: my pseudonym
  paraphrase: the pen name that I publish under
  topics: [pseudonym, pen name]
  say: ["My pseudonym is {}.", "I sign my stories with the pseudonym {}."]
  distractor: "My editor's pseudonym is {}."
  values: surname
- subject: my espresso machine's brand
  paraphrase: the maker of my coffee brewer
  topics: [espresso, coffee maker]
  say: ["My espresso machine is a {}.", "I own a {} espresso machine."]
  distractor: "The espresso machine at work is a {}."
- subject: my physiotherapist's surname
  paraphrase: the last name of the person who treats my bad knee
  topics: [physio]
  say: ["My physiotherapist is Dr {}.", "Dr {} is the physiotherapist I see."]
  distractor: "My teammate's physiotherapist is Dr {}."
  values: surname
- subject: my broadband provider
  paraphrase: the company that supplies my internet
  topics: [broadband, internet provider]
  say: ["My broadband provider is {}.", "I get my broadband from {}."]
  distractor: "My in-laws' broadband provider is {}."
- subject: my locker code
  paraphrase: the combination for my changing room cabinet
  topics: [locker]
  say: ["My locker code is {}.", "I open my locker with {}."]
  distractor: "My coach's locker code is {}."
  values: code
- subject: my number plate
  paraphrase: my car's registration
  topics: [number plate, license plate, licence plate, registration]
  say: ["My number plate is {}.", "{} is on my number plate."]
  distractor: "My neighbour's number plate is {}."
  values: code
- subject: my library card number
  paraphrase: my ID for borrowing books
  topics: [library card]
  say: ["My library card number is {}.", "I have library card {}."]
  distractor: "My son's library card number is {}."
  values: code
- subject: my parking permit number
  paraphrase: the ID that lets me leave my car in the street
  topics: [parking]
  say: ["My parking permit number is {}.", "I hold parking permit {}."]
  distractor: "My lodger's parking permit number is {}."
  values: code
- subject: my allotment plot number
  paraphrase: the label of my vegetable patch
  topics: [allotment, vegetable patch]
  say: ["My allotment plot is {}.", "I dig allotment plot {}."]
  distractor: "My friend's allotment plot is {}."
  values: code
- subject: my frequent flyer number
  paraphrase: my airline loyalty ID
  topics: [frequent flyer, airline]
  say: ["My frequent flyer number is {}.", "I collect miles as frequent flyer {}."]
  distractor: "My assistant's frequent flyer number is {}."
  values: code
- subject: my radio call sign
  paraphrase: my identifier on the amateur airwaves
  topics: [call sign, callsign]
  say: ["My radio call sign is {}.", "I transmit under the call sign {}."]
  distractor: "My grandfather's radio call sign is {}."
  values: code
- subject: my storage unit number
  paraphrase: the label of the room I rent for spare furniture
  topics: [storage unit]
  say: ["My storage unit is {}.", "I keep boxes in storage unit {}."]
  distractor: "My colleague's storage unit is {}."
  values: code
