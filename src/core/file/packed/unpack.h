// A file that `morphlm shrink` wrote leaves out all that can be worked out again, and codes the rest tightly.
#pragma once

#include "core/file/model_file.h"

namespace morphlm {

// Gives a packed file the sections of an ordinary one, in memory; any other is returned as it is. The weights come out
// the same on every processor. Throws FileError.
ModelFile unpacked(ModelFile file);

}  // namespace morphlm
