"""The options of `compare_pptx_files`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    approximately_tolerance: float = 0.005
    enable_debug: bool = True
    examine_alignment: bool = True
    examine_background_color: bool = True
    examine_bullets: bool = True
    examine_color_rgb: bool = True
    examine_font_bold: bool = True
    examine_font_italic: bool = True
    examine_font_name: bool = True
    examine_font_size: bool = True
    examine_font_underline: bool = True
    examine_indent: bool = True
    examine_note: bool = True
    examine_number_of_slides: bool = True
    examine_run_count: bool = True
    examine_shape: bool = True
    examine_strike_through: bool = True
    examine_text: bool = True
    examine_image_size: bool = False
    examine_modify_height: bool = False
    examine_right_position: bool = False
    examine_shape_for_shift_size: bool = False
    examine_table_bottom_position: bool = False
    examine_title_bottom_position: bool = False
    examine_top_position: bool = False
