"""Figures that others published, on their own data, by the key of the nearest measure here."""

DAUYS, MOSHI, SIBA, MOSHIKO = "Dauys v0.2", "Moshi", "siba", "Moshiko"
FDB = {
    # Pause take-over (synthetic / Candor); backchannel take-over, frequency, divergence;
    # turn take-over, latency; interruption take-over, relevance, latency.
    "dGSLM": ".934/.935 .691 .015 .934 .975 .352 .917 0.201 2.531",
    "Moshi, whole benchmark": ".985/.980 1.000 .001 .957 .941 .265 1.000 0.765 .257",
    "Freeze-Omni": ".642/.481 .636 .001 .997 .336 .953 .867 3.615 1.409",
    "Gemini Live 2.0": ".255/.310 .091 .012 .896 .655 1.301 .891 3.376 1.183",
    "GPT-Realtime": ".010/.120 .000 .007 .980 1.000 1.470 .970 3.850 1.500",
    "PersonaPlex": ".584/.662 .327 .025 .649 .992 .070 1.000 4.210 .400",
}
FDB_KEYS = (
    "turns/pause/take-over rate",
    "turns/backchannel/take-over rate",
    "turn content/backchannel: events a second",
    "turn content/backchannel: divergence",
    "turns/turn/take-over rate",
    "turns/turn/latency",
    "turns/interruption/take-over rate",
    "turn content/interruption: relevance, 0 to 5",
    "turns/interruption/latency",
)
SOURCES = {
    **dict.fromkeys([DAUYS, MOSHI], "the Dauys v0.2 report"),
    **dict.fromkeys([SIBA, MOSHIKO], "siba's model card, 36 clips a set"),
    **dict.fromkeys(list(FDB)[:4], "Full-Duplex-Bench's README, with older backchannel scoring"),
    **dict.fromkeys(list(FDB)[4:], "Full-Duplex-Bench's README"),
}

PUBLISHED: dict[str, dict[str, str]] = {
    "CB0 gap/other conversation/all speech": {DAUYS: "+0.013", MOSHI: "+0.796 (greedy text)"},
    "CB0 gap/other conversation/first 2 s": {DAUYS: "+0.077", MOSHI: "+0.827 (greedy text)"},
    "CB0 gap/silence/all speech": {DAUYS: "-0.007", MOSHI: "+0.320 (greedy text)"},
    "CB0 gap/silence/first 2 s": {DAUYS: "+0.044", MOSHI: "+0.523 (greedy text)"},
    "CB0 gap/timed swap/all speech": {DAUYS: "+0.009", MOSHI: "+0.337 (greedy text)"},
    "CB0 gap/timed swap/first 2 s": {DAUYS: "+0.019", MOSHI: "+0.475 (greedy text)"},
    "CB0 gap/loss with the real partner/all speech": {DAUYS: "2.618", MOSHI: "2.026"},
    "CB1-7 gap/timed swap/all speech": {DAUYS: "-0.017"},
    "CB1-7 gap/silence/all speech": {DAUYS: "+0.71"},
    "CB1-7 gap/silent pauses/all speech": {DAUYS: "+0.67"},
    "history/timed swap/kept": {DAUYS: "+0.010", MOSHI: "+0.430"},
    "history/timed swap/erased": {DAUYS: "+0.009", MOSHI: "+0.447"},
    "history/silence/kept": {DAUYS: "+0.072", MOSHI: "+0.518"},
    "history/silence/erased": {DAUYS: "+0.111", MOSHI: "+0.507"},
    "meaning/meaning gap/all speech": {DAUYS: "+0.0045"},
    "meaning/meaning gap/first 2 s": {DAUYS: "+0.0071"},
    "meaning/noise control/all speech": {DAUYS: "-0.0011"},
    "state/carried/all codebooks": {DAUYS: "+0.033"},
    "state/shuffled/all codebooks": {DAUYS: "-0.019"},
    "state/another speaker's/all codebooks": {DAUYS: "-0.079"},
    "intent/by the intent head": {DAUYS: "23.8%"},
    "ranking/kokoro/all codebooks": {DAUYS: "63.8%"},
    "ranking/kokoro/CB0": {DAUYS: "78.8%"},
    "ranking/piper/all codebooks": {DAUYS: "48.9%"},
    "ranking/piper/CB0": {DAUYS: "65.1%"},
    "ranking/kokoro, new concepts/all codebooks": {DAUYS: "61.8%"},
    "ranking/piper, new concepts/all codebooks": {DAUYS: "48.8%"},
    "ranking/word order, within the pair/all codebooks": {DAUYS: "98.3%"},
    "ranking/negation, within the topic/all codebooks": {DAUYS: "73.3%"},
    "no question/kokoro/all codebooks": {DAUYS: "13.4%"},
    "no question/piper/all codebooks": {DAUYS: "14.7%"},
    "pairs": {
        DAUYS: "summed: sWUGGY 58.4%, sBLIMP 53.0%, tStoryCloze 48.8% (per token 52.2%)",
        MOSHI: "summed: sWUGGY 60.9%, sBLIMP 57.0%, tStoryCloze 65.4% (per token 79.3%)",
    },
    "talk/the model": {DAUYS: "45.0 s", MOSHI: "17.5 s"},
    "echo/excess echo": {DAUYS: "+0.04%", MOSHI: "+0.34%"},
    "voice/voice copy": {DAUYS: "+0.001", MOSHI: "+0.013"},
    "voice/the corpus's agent's": {DAUYS: "0.979", MOSHI: "0.366"},
    "turns/pause/take-over rate": {SIBA: "0.19 to 0.22", MOSHIKO: "1.00"},
    "turns/turn/take-over rate": {SIBA: "0.92", MOSHIKO: "1.00"},
    "turns/turn/latency": {SIBA: "1.36", MOSHIKO: "0.00"},
    "turns/interruption/take-over rate": {SIBA: "0.94", MOSHIKO: "0.92"},
    "turns/interruption/latency": {SIBA: "2.00", MOSHIKO: "0.68"},
    "turn content/backchannel: events a second": {SIBA: "0.06", MOSHIKO: "0.16"},
    "turns overall/talk-over share": {SIBA: "0.25", MOSHIKO: "0.89"},
}
for _model, _figures in FDB.items():
    for _key, _figure in zip(FDB_KEYS, _figures.split(), strict=True):
        PUBLISHED.setdefault(_key, {})[_model] = _figure
