/* read_csv goes through the rows once. It notes what each column holds, and keeps a draft of the
 * values that can mean only one thing. Then it decides the types from all of the rows, and reads
 * again those that the draft got wrong or left out: usually none, or the first few. */
#ifndef NEAP_IO_CSV_SURVEY_H
#define NEAP_IO_CSV_SURVEY_H

#include "io/csv/table.h"

#define MOST_SPELLINGS 3 /* of values, that text must outnumber; see is_text in types.c */

typedef enum trait {
  /* Each cell has one of these. */
  TRAIT_MISSING,
  TRAIT_NUMBER,
  TRAIT_TRUTH,
  TRAIT_DATE,
  TRAIT_TIME,
  TRAIT_TEXT,
  TRAIT_REMARK, /* text that stands for a number, such as <0.5 or #DIV/0! */
  /* It may have some of these. */
  TRAIT_FRACTION, /* a number that is not written as an integer */
  TRAIT_SIGNED,
  TRAIT_PADDED,  /* an integer such as 007 */
  TRAIT_INEXACT, /* an integer that float64 might round */
  TRAIT_HUGE,    /* one beyond int64 */
  TRAIT_ZONED,
  TRAIT_UNZONED,
  TRAIT_COUNT
} trait;

typedef struct sighting {
  int64_t count;
  int64_t row; /* of the first, and where that starts */
  table_cursor start;
} sighting;

typedef struct spellings {
  table_cell cells[MOST_SPELLINGS + 1];
  int count;
} spellings;

/* A draft only moves down this list. */
typedef enum draft_form { DRAFT_INTEGERS, DRAFT_FLOATS, DRAFT_TEXT } draft_form;

typedef struct table_column {
  size_t index; /* among the cells of a row */
  neap_csv_kind kind;
  neap_dtype dtype;
  bool is_given; /* then those two are set from the start */

  draft_form form;
  VECTOR(uint64_t) words; /* for each row: the bits of a number, or where its string starts */
  byte_vector characters; /* the strings */
  int64_t stale_rows;     /* the draft is right from this row on */

  sighting seen[TRAIT_COUNT];
  spellings texts, values;
  size_t empty_cells;                  /* before any text */
  size_t integer_length;               /* that all of them have, or else SIZE_MAX */
  unsigned twofold_marks, group_marks; /* sets of table_mark_bit */
  bool shows_mark;                     /* that of the drafts, beyond doubt */
  unsigned orders;                     /* in which all of its dates can be read */
} table_column;

static inline unsigned table_mark_bit(char mark) {
  return mark == '.' ? 1 : mark == ',' ? 2 : 0;
}

/* ---- survey.c ---- */

/* Counts the rows. Sets `mark` to the decimal one of the drafts, or 0. */
bool table_survey(table *t, char *mark);
/* Makes a draft of integers one of floats. */
void table_draft_floats(table_column *c);
/* Adds the cell to the column's strings, and sets where it starts. */
bool table_add_string(table *t, table_column *c, table_cell cell, uint64_t *start);

/* ---- types.c ---- */

bool table_give_type(table *t, const neap_csv_type *given);
/* Sets the type unless it is given, and makes the draft stale if it is not of that type. */
bool table_decide_type(table *t, table_column *c);

#endif
