"""Rejections by the MCP SDKs of Go, Java, C#, Kotlin and Rust, and by those languages' binders and conversions."""

import pytest

from tests.support.judging import faults, judged, tool

ARGUMENTS = {
    "kiln": "huge",
    "heat": "hot",
    "hours": -3,
    "day": "next friday",
    "glaze": None,
    "pots": [{"width": 900}],
    "colour": "teal",
}
GO = 'validating "arguments": validating root: '
GO_POT = f"{GO}validating /properties/pots: validating /properties/pots/items: "
JAVA = "Tool (fire_pots) input validation failed: Validation failed: JSON schema validation errors: "
CHAIN = "\n at [Source: UNKNOWN; byte offset: #UNKNOWN] (through reference chain: studio.Firing"
POT = f'{CHAIN}["pots"]->java.util.ArrayList[0]->studio.Pot'
JACKSON = "Cannot deserialize value of type "
KOTLIN = "Error executing tool fire_pots: "
CSHARP = "An error occurred invoking 'fire_pots': "
RUST = "failed to deserialize parameters: "
TAG = "Key: 'Firing.{0}' Error:Field validation for '{0}' failed on the '{1}' tag"
EXTRA = "additionalProperties"

REJECTIONS = [
    (GO + 'required: missing properties: ["shelf"]', "shelf", "required"),
    (GO + 'unexpected additional properties ["colour"]', "colour", EXTRA),
    (GO + 'validating /properties/heat: type: hot has type "string", want "integer"', "heat", "type"),
    (GO + "validating /properties/kiln: enum: huge does not equal any of: [gas wood]", "kiln", "enum"),
    (GO + "validating /properties/hours: minimum: -3/1 is less than 1.000000", "hours", "minimum"),
    (
        GO + 'validating /properties/day: pattern: "next friday" does not match regular expression "^2"',
        "day",
        "pattern",
    ),
    (GO_POT + 'required: missing properties: ["clay"]', "pots[].clay", "required"),
    (
        GO_POT + "validating /$defs/Pot: validating /$defs/Pot/properties/width: maximum: 900/1 is greater than 60.0",
        "pots[].width",
        "maximum",
    ),
    ("json: cannot unmarshal string into Go struct field Firing.heat of type int", "heat", "type"),
    ('required argument "shelf" not found', "shelf", "required"),
    ('argument "hours" is not a string', "hours", "type"),
    ('strconv.Atoi: parsing "hot": invalid syntax', "heat", "type"),
    ('time: invalid duration "next friday"', "day", "format"),
    (TAG.format("Kiln", "oneof"), "kiln", "enum"),
    (TAG.format("Hours", "min"), "hours", "minimum"),
    (TAG.format("Colour", "max"), "colour", "maxLength"),
    ("jsonschema validation failed with 'f#'\n- at '/hours': minimum: got -3, want 1", "hours", "minimum"),
    ("jsonschema validation failed with 'f#'\n- at '/heat': got string, want integer", "heat", "type"),
    ("jsonschema validation failed with 'f#'\n- at '': missing property 'shelf'", "shelf", "required"),
    (JAVA + "[: required property 'shelf' not found]", "shelf", "required"),
    (JAVA + "[/pots/0: required property 'clay' not found]", "pots[].clay", "required"),
    (JAVA + "[: property 'colour' is not defined in the schema and the schema does not allow it]", "colour", EXTRA),
    (JAVA + "[/heat: string found, integer expected]", "heat", "type"),
    (JAVA + '[/kiln: does not have a value in the enumeration ["gas", "wood"]]', "kiln", "enum"),
    (JAVA + "[$.pots[0].width: must have a maximum value of 60]", "pots[].width", "maximum"),
    (JAVA + "[/hours: must have an exclusive minimum value of 0]", "hours", "exclusiveMinimum"),
    (JAVA + "[/pots: must have at least 2 items but found 1]", "pots", "minItems"),
    (JAVA + "[/colour: must be at most 3 characters long]", "colour", "maxLength"),
    (JAVA + "[/day: does not match the date pattern must be a valid RFC 3339 full-date]", "day", "format"),
    (JAVA + "[/day: does not match the regex pattern ^2]", "day", "pattern"),
    (
        JACKSON + '`studio.Kiln` from String "huge": not one of the values accepted for Enum class: [GAS]',
        "kiln",
        "enum",
    ),
    (JACKSON + f'`int` from String "hot": not a valid `int` value{CHAIN}["heat"])', "heat", "type"),
    (JACKSON + '`java.time.LocalDate` from String "next friday": Failed to deserialize', "day", "format"),
    (JACKSON + f'`java.lang.String` from Array value (token `JsonToken.START_ARRAY`){CHAIN}["pots"])', "pots", "type"),
    (f"Missing required creator property 'clay' (index 1){POT}[\"clay\"])", "pots[].clay", "required"),
    (f'Unrecognized field "width" (class studio.Pot), not marked as ignorable{POT}["width"])', "pots[].width", EXTRA),
    ("Cannot map `null` into type `int`", "glaze", "type"),
    ("Expected a string but was BEGIN_ARRAY at line 1 column 9 path $.pots", "pots", "type"),
    ("No enum constant studio.Kiln.huge", "kiln", "enum"),
    ("java.lang.IllegalArgumentException: No enum constant studio.Firing.Kiln.HUGE", "kiln", "enum"),
    ('java.lang.NumberFormatException: For input string: "hot"', "heat", "type"),
    ("Text 'next friday' could not be parsed at index 0", "day", "format"),
    ("Invalid UUID string: teal", "colour", "format"),
    ("firePots.glaze: must not be null", "glaze", "required"),
    ("firePots.hours: must be greater than or equal to 1", "hours", "minimum"),
    (
        KOTLIN + "Field 'clay' is required for type with serial name 'Pot', but it was missing at path: $.pots[0]",
        "pots[].clay",
        "required",
    ),
    (KOTLIN + "Encountered an unknown key 'colour' at element: $\nJSON input: {\"timeout\": 1}", "colour", EXTRA),
    (KOTLIN + "studio.Kiln does not contain element with name 'huge' at path $.kiln", "kiln", "enum"),
    (KOTLIN + "studio.Kiln does not contain element with name 'huge'", "kiln", "enum"),
    (KOTLIN + "Failed to parse literal '\"hot\"' as an int value at element: $.heat", "heat", "type"),
    (
        KOTLIN + "Unexpected JSON token at offset 9: Unexpected symbol 'h' in numeric literal at path: $.heat",
        "heat",
        "type",
    ),
    (
        "The arguments dictionary is missing a value for the required parameter 'shelf'. (Parameter 'arguments')",
        "shelf",
        "required",
    ),
    (CSHARP + "The JSON value could not be converted to System.Int32. Path: $.heat | LineNumber: 0", "heat", "type"),
    ("JSON deserialization for type 'Firing' was missing required properties including: 'shelf'.", "shelf", "required"),
    ("The JSON property 'colour' could not be mapped to any .NET member contained in type 'Firing'.", "colour", EXTRA),
    ("Required property 'shelf' not found in JSON. Path '', line 1, position 80.", "shelf", "required"),
    ("Could not convert string to integer: hot. Path 'heat', line 1, position 9.", "heat", "type"),
    (CSHARP + "Requested value 'huge' was not found.", "kiln", "enum"),
    (CSHARP + "The input string 'hot' was not in a correct format.", "heat", "type"),
    (CSHARP + "String 'next friday' was not recognized as a valid DateTime.", "day", "format"),
    (RUST + "missing field `shelf`", "shelf", "required"),
    (RUST + "unknown field `colour`, expected `kiln` or `heat`", "colour", EXTRA),
    (RUST + "unknown variant `huge`, expected `gas` or `wood`", "kiln", "enum"),
    (RUST + 'invalid type: string "hot", expected u32', "heat", "type"),
    (RUST + "invalid type: null, expected a string", "glaze", "type"),
    (RUST + "invalid type: sequence, expected a string", "", "type"),
    (RUST + "invalid value: integer `-3`, expected u32", "hours", "minimum"),
    (RUST + "invalid value: integer `900`, expected u8", "pots[].width", "maximum"),
]


@pytest.mark.parametrize(("text", "parameter", "rule"), REJECTIONS, ids=lambda value: value[-40:])
def test_the_parameter_and_rule_are_found_without_a_schema(text, parameter, rule):
    assert faults(judged("fire_pots", ARGUMENTS, text, failed=True)) == [(parameter, rule)]


@pytest.mark.parametrize(
    "text",
    [
        GO + 'required: missing properties: ["clay" "shelf"]',
        JAVA + "[: required property 'clay' not found, : required property 'shelf' not found]",
        KOTLIN + "Fields [clay, shelf] are required for type with serial name 'Firing', but they were missing",
        "JSON deserialization for type 'Firing' was missing required properties, including the following: clay, shelf",
    ],
)
@pytest.mark.parametrize("arguments", [ARGUMENTS, None])
def test_each_of_several_faults_is_found(text, arguments):
    assert faults(judged("fire_pots", arguments, text, failed=True)) == [("clay", "required"), ("shelf", "required")]


@pytest.mark.parametrize(
    "text",
    [
        'validating tool output: validating root: required: missing properties: ["kiln"]',
        "Tool (fire_pots) output validation failed: Validation failed: [/heat: string found, integer expected]",
        "An error occurred invoking 'fire_pots'.",
        KOTLIN + "No enum constant studio.Region.NORTH",
        CSHARP + "The input string 'n/a' was not in a correct format.",
    ],
)
def test_a_fault_in_the_tools_own_data_is_an_error(text):
    assert judged("fire_pots", ARGUMENTS, text, failed=True).outcome == "error"


@pytest.mark.parametrize(
    "text",
    [
        "An error occurred invoking 'fire_pots'.",
        "The JSON value could not be converted to System.Int32. Path: $ | LineNumber: 0 | BytePositionInLine: 5.",
    ],
)
def test_the_schema_names_the_parameter_where_the_text_does_not(text):
    assert faults(judged(tool("fire_pots", heat="integer"), {"heat": "hot"}, text, failed=True)) == [("heat", "type")]


@pytest.mark.parametrize(
    "text", ['unknown tool "fire_pots"', "Tool not found: fire_pots", "Tool fire_pots not found", "tool not found"]
)
def test_an_unknown_tool_is_recognised(text):
    assert judged("fire_pots", ARGUMENTS, text, failed=True).outcome == "unknown_tool"
