/* curve.h: a law's cost along one input, a feature or min(n, m), with the other features held still. */
#pragma once

#include "data/law/law.h"

/** The part of a curve that one case gives. */
typedef struct {
    const PlCase *branch;
    const PlComponent *component; /**< The likeliest of those that have the input. */
    const PlTerm *term;           /**< Its steepest in the input. */
    PlFactor order;   /**< How that term goes with the input. It may have both a base and a power. */
    PlInterval holds; /**< The case holds above the low end, and up to the high end. */
    PlInterval seen;  /**< The values met; NAN if not known. */
} PlCurvePiece;

/** It borrows from its law. */
typedef struct {
    const PlLaw *law;
    PlCurvePiece steepest;
    /** PlCurvePiece, in rising order: the steepest, and its neighbours that have the same power. */
    GArray *pieces;
    PlFactor order; /**< That of the pieces, with the least power of the logarithm among them. */
} PlCurve;

/** A PlCurve for each of the @most steepest inputs in @law's formulas, steepest first. */
GArray *pl_law_curves(const PlLaw *law, guint most);

static inline const PlCurvePiece *pl_curve_piece(const PlCurve *curve, guint index)
{
    return &g_array_index(curve->pieces, PlCurvePiece, index);
}

/** The piece that holds at @x, or the nearest. */
const PlCurvePiece *pl_curve_piece_at(const PlCurve *curve, double x);
/** From the first piece to the last. */
PlInterval pl_curve_holds(const PlCurve *curve);
PlInterval pl_curve_seen(const PlCurve *curve);

/** Values where the input is @x, and the other features are in the middle of their ranges. */
double pl_curve_term(const PlCurve *curve, const PlTerm *term, double x);
double pl_curve_cost(const PlCurve *curve, const PlCurvePiece *piece, double x);
/** The part of @piece's cost that does not depend on the input. */
double pl_curve_fixed_cost(const PlCurve *curve, const PlCurvePiece *piece);

/** Whether @factor goes up and down with the curve's input. */
gboolean pl_curve_moves(const PlCurve *curve, const PlFactor *factor);
/** Whether @condition is one of those that divide the curve into pieces. */
gboolean pl_curve_is_threshold(const PlCurve *curve, const PlCondition *condition);
/** Whether what holds for the curve holds for every case of its law. */
gboolean pl_curve_is_general(const PlCurve *curve);
