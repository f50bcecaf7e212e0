#pragma once

namespace amdmem {

// Call before opening anything. Afterwards no file can take the place of a closed standard stream,
// which still fails when used, and a file size limit fails a write instead of ending the process.
// A command that amdmem runs gets both as they were.
void prepare_process();

}  // namespace amdmem
