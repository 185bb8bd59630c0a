"""What each outfit looks like, in words for a menu. It imports no Panda3D."""

LOOKS = (
    "Orange shirt, short dark brown hair",
    "Blue shirt, long black hair",
    "White shirt, cap",
    "Red shirt, short brown hair",
    "Yellow shirt, long grey hair, rucksack",
    "Green shirt, short red hair",
    "Purple shirt, short dark brown hair, rucksack",
    "Navy shirt, short black hair",
    "Pink shirt, long fair hair",
    "Turquoise shirt, cap",
    "Brown shirt, short grey hair",
    "Lime shirt, long red hair, rucksack",
    "Grey shirt, short dark brown hair",
    "Wine-red shirt, short black hair, rucksack",
    "Steel-blue shirt, short fair hair",
    "Apricot shirt, long brown hair",
)
