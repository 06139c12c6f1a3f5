// Headers that most tests include, compiled once.
#include <gmock/gmock.h>

#include "standard.h"
