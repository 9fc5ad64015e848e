"""What a column's name hints at, in the languages that labs most often write in."""

import re

EAST = (
    r"lon|long|lng|longitud\w*|längengrad|laengengrad|lengtegraad|долгота|经度|経度|경도"
    r"|easting|rechtswert|ostwert|utm ?[ex]|x ?coord\w*|coord\w* x|point x"
)
NORTH = (
    r"lat|latitud\w*|breitengrad|breedtegraad|широта|纬度|緯度|위도"
    r"|northing|hochwert|nordwert|utm ?[ny]|y ?coord\w*|coord\w* y|point y"
)
# These name nothing but a counter or a clock.
COUNTER = (
    r"id|[ofu]id|objectid|idx|unnamed 0|counter|elapsed|timestamp|clock|uptime|millis"
    r"|(run|injection|acquisition) order|reihenfolge|zeitstempel|horodatage|序号|编号"
)
# These may also name a reading, as NO and retention time do.
MAYBE_COUNTER = (
    r"index|no|nr|row|run|order|seq|sequence|serial|injection|nummer|num[eé]ro|ordre|orden|ordem"
    r"|ordine|lauf|номер|порядок|番号|time|zeit|uhrzeit|temps|tiempo|tempo|tijd|время|时间|時間"
)
SPECIMEN = (
    r"id|specimen|sample|subject|patient|participant|animal|vial|record|recording|file|filename"
    r"|probe|proband|tier|[eé]chantillon|sujet|muestra|amostra|campione|paciente|образец|проба"
    r"|样品|样本|試料"
)
ROOM = (
    r"temp\w*|humid\w*|hum|rh|pressure|press|baro\w*|altitude|ambient|room|dew ?point|battery|vbat"
    r"|\w*feuchte|\w*feuchtigkeit|luftdruck|pression|humedad|presi[oó]n|umidade|umidità|press[aã]o"
    r"|температура|влажность|давление|温度|湿度|气压|気圧"
)
_BLOCK = (
    r"((run|measurement|analysis|acquisition|sampling) )?"
    r"(day|date|week|year|batch|round|session|run|plate|lot|operator|speaker|device|instrument|site"
    r"|(mess)?tag|datum|woche|gerät|standort|jour|semaine|appareil|día|fecha|lote|giorno|lotto"
    r"|день|дата|партия|日期|批次|日付)( ?(id|no|nr|number))?"
)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).casefold().strip()


def is_named(name: str, words: str) -> bool:
    """Whether a name has one of the ``words``, a pattern, as a word of its own."""
    return re.search(rf"\b(?:{words})\b", _words(name)) is not None


def is_block(name: str) -> bool:
    """Whether a name is that of a block and no more: "loss per day" is none."""
    return re.fullmatch(_BLOCK, _words(name)) is not None
