"""Conversion from pinyin or kana to text."""
