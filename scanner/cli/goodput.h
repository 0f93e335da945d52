#pragma once

#include "scanner/cli/drill.h"

namespace gpuvet {

CommandSpec goodput_command(Options& options);

}  // namespace gpuvet
