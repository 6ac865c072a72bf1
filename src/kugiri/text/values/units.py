"""The words for currencies, units and counters, in normalized spelling."""

from kugiri.text.values.syntax import index_by_word

# By ISO 4217 code. These follow the number.
CURRENCY_NAMES = index_by_word(
    {
        "CNY": "人民币 元人民币 块人民币 人民元 RMB rmb CNY",
        "JPY": "円 日元 日圆 日币 JPY",
        "USD": "美元 美金 ドル 米ドル USドル USD",
        "EUR": "欧元 ユーロ EUR",
        "GBP": "英镑 英ポンド GBP",
        "HKD": "港元 港币 元港币 香港ドル HKD",
        "TWD": "台币 新台币 元台币 元新台币 台湾ドル 台湾元 TWD NTD",
        "MOP": "澳门元 澳门币",
        "KRW": "韩元 韩币 韩圆 ウォン KRW",
        "SGD": "新加坡元 新元 新币 シンガポールドル SGD",
        "AUD": "澳元 豪ドル オーストラリアドル AUD",
        "CAD": "加元 加币 カナダドル CAD",
        "CHF": "瑞士法郎 瑞郎 スイスフラン CHF",
        "RUB": "卢布 ルーブル",
        "THB": "泰铢 バーツ",
        "VND": "越南盾",
    }
)
# These precede the number.
CURRENCY_SIGNS = index_by_word(
    {
        "CNY": "人民币 RMB CNY CN¥",
        "JPY": "JPY JP¥",
        "USD": "US$ USD 美金",
        "EUR": "€ EUR",
        "GBP": "£ GBP",
        "HKD": "HK$ HKD 港币",
        "TWD": "NT$ TWD NTD 新台币 台币",
        "KRW": "₩ KRW",
    }
)
# The currency of each of these depends on the locale, and is unknown in those that are not listed.
YUAN = {"zh-Hans": "CNY", "ja": "CNY"}
LOCAL_CURRENCY_NAMES: dict[str, dict[str, str]] = {
    **dict.fromkeys("元 元整 元钱 圆 圆整 块 块钱".split(), YUAN),
    **{name: {} for name in "法郎 克朗 卢比 比索 フラン ルピー ペソ".split()},
}
LOCAL_CURRENCY_SIGNS = {"¥": {"zh-Hans": "CNY", "ja": "JPY"}, "$": {"zh-Hans": "USD", "ja": "USD"}}

PERCENT_UNITS = {"%": "1", "パーセント": "1", "‰": "0.1"}

DAY_UNITS = index_by_word(
    {
        "day": "天 日间 个工作日 工作日 个交易日 个自然日 営業日",
        "week": "周 周间 星期 个星期 个礼拜",
        "month": "个月 ヶ月 ケ月 か月 カ月 ヵ月 ヶ月间 か月间 カ月间 ヵ月间",
        "quarter": "个季度",
        "year": "年 年间 周年 か年 カ年 ヵ年 ヶ年",
        "century": "个世纪",
    }
)
CLOCK_UNITS = index_by_word(
    {
        "millisecond": "毫秒 ミリ秒 ms",
        "second": "秒 秒钟 秒间",
        "minute": "分钟 分间 min",
        "hour": "小时 个小时 钟头 个钟头 时间",
    }
)
MEASURES = index_by_word(
    {
        "mg": "毫克 ミリグラム mg",
        "g": "克 公克 グラム g",
        "kg": "公斤 千克 キログラム kg KG Kg ㎏",
        "t": "吨 公吨 トン t",
        "lb": "磅",
        "nm": "纳米 nm",
        "mm": "毫米 ミリメートル mm ㎜",
        "cm": "厘米 公分 センチ センチメートル cm CM ㎝",
        "m": "米 公尺 メートル m",
        "km": "公里 千米 キロメートル km KM ㎞",
        "in": "英寸 吋 インチ",
        "ft": "英尺 フィート",
        "mi": "英里 マイル",
        "nmi": "海里",
        "m²": "平方米 平米 平方公尺 平方メートル ㎡ m²",
        "km²": "平方公里 平方千米 平方キロメートル 平方キロ km²",
        "ha": "公顷 ヘクタール ha",
        "m³": "立方米 立方公尺 立方メートル m³",
        "mL": "毫升 ミリリットル ml mL ML cc",
        "L": "升 公升 リットル L",
        "°C": "摄氏度 ℃ °C",
        "°F": "华氏度 ℉ °F",
        "km/h": "km/h 公里/小时 公里每小时",
        "W": "瓦 ワット",
        "kW": "千瓦 キロワット kW",
        "MW": "兆瓦 MW",
        "kWh": "千瓦时 kWh",
        "V": "伏 伏特 ボルト",
        "mAh": "毫安时 mAh",
        "kcal": "千卡 大卡 キロカロリー kcal",
        "dB": "分贝 dB",
        "pp": "个百分点",
    }
) | {
    unit: unit
    for unit in "岁 周岁 才 斤 两 亩 坪 寸 尺 度 倍 KB MB GB TB Hz kHz MHz GHz Mbps Gbps キロ ミリ ポイント".split()
}
COUNTERS = """
    个 人 人次 名 位 家 户 件 台 辆 架 艘 套 份 张 本 册 页 篇 条 只 头 匹 双 支 瓶 杯 碗 盒 箱 包 袋 桶 片 颗
    粒 棵 株 间 栋 座 所 层 次 遍 趟 场 项 笔 单 种 类 款 部 集 批 股 票 例 字 幅 枚 回 社 店 点 通 軒 棟 基
    機 泊 世帯 店舗 种类 つ
""".split()
# Chinese has 点 for hours, and these others as common nouns and adverbs.
JAPANESE_ONLY_UNITS = frozenset("时间 才 回 社 店 点 通 基 泊 种类 日间 分间 秒间 周间".split())
