#pragma once

#include "analysis/fixes/patch/source_file.h"

// The shapes of functions and expressions. Places are indices of tokens, and 0 is none.
namespace amdmem::analysis::patch {

// Whether a "(" after this token would be a call's.
bool is_callee(const SourceFile& file, size_t index);
// Whether a "*" or "&" after this token would be a binary one.
bool ends_operand(const SourceFile& file, size_t index);
// Where "a.b[i]->c" starts, from "c"; and where the operand that starts at `first` ends.
size_t chain_start(const SourceFile& file, size_t index);
size_t operand_end(const SourceFile& file, size_t first);
// Whether the argument that starts there has no operator but "*".
bool is_product(const SourceFile& file, size_t first);
bool is_capture(const SourceFile& file, size_t name);

// The first token of an argument, or the ")" if there are too few; and the reverse.
size_t argument(const SourceFile& file, size_t open, size_t position);
size_t position_of(const SourceFile& file, size_t index);
// Whether the parentheses of "T name(...)" make it a function.
bool declares_parameters(const SourceFile& file, size_t open);
// The body of the function or lambda that has these parameters.
size_t body_after(const SourceFile& file, size_t open);
// The name of the innermost function that a token is in; for a lambda, its "]".
size_t function_around(const SourceFile& file, size_t index);
size_t block_around(const SourceFile& file, size_t index);
// The bodies of the classes that a token is in, and the name of the one whose method it is in.
std::vector<size_t> classes_around(const SourceFile& file, size_t index);
// The latest local declaration of a name that holds where it is used.
size_t local_declaration(const SourceFile& file, size_t use);

// These use the one value whose address they get, and not its neighbours.
bool takes_one_element(const Token& function);

}  // namespace amdmem::analysis::patch
