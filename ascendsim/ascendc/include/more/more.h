// The rest of the basic vector API.
#pragma once
