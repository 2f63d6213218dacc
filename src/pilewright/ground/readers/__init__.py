"""Readers that turn AGS, GEF and BRO-XML files and tables into boreholes and soundings."""
